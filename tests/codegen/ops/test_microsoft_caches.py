"""The attentions of onnxruntime-genai, with caches that slide, are paged or quantized."""

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
import torch

import onnx_import
from onnx_import.errors import InvalidModelError
from onnx_import.output.torch_values import to_torch
from tests.harness import check, each, session
from tests.single_node import assert_native, node_case, onnxruntime_results, skip
from tests.values import assert_same

HEADS = {"num_heads": 4, "kv_num_heads": 2}
TABLES = {"cos": (96, 8), "sin": (96, 8)}
STORED = ("cos", "sin", "k_scale", "v_scale", "q_norm", "k_norm", "sinks")


def grouped(name, length, rows, lengths, changes=None, **attributes):
    """`length` new tokens and a cache of `rows`, after which there are `lengths`."""
    batch = len(lengths)
    operands = {
        "q": (batch, length, 64),
        "k": (batch, length, 32),
        "v": (batch, length, 32),
        "past_k": (batch, 2, rows, 16),
        "past_v": (batch, 2, rows, 16),
        "last": np.int32(lengths) - 1,
        "total": np.int32(max(lengths)),
        **TABLES,
        **skip("positions", "bias", "sinks", "k_scale", "v_scale", "q_norm", "k_norm"),
    }
    return node_case(
        name,
        "GroupQueryAttention",
        operands | (changes or {}),
        "y, present_k, present_v",
        stored=STORED,
        do_rotary=1,
        **HEADS,
        **attributes,
    )


def sliding(length, rows, lengths, changes=None, **attributes):
    """onnxruntime leaves the unused rows as it finds them in memory. Ours are zeros."""
    attributes |= {"local_window_size": 3, "sliding_window_cache": 1}
    case = grouped(
        f"{length}-{rows}-{lengths}", length, rows, lengths, changes, **attributes
    )
    y, *caches = onnxruntime_results(case)
    for index, used in enumerate(lengths):
        while used > rows:
            used -= rows - 2
        for cache in caches:
            cache[index, :, used:] = 0
    case.expected = [y, *caches]
    return case


def quantized(dtype, mode, rows, batch=1):
    """The operands and attributes of a quantized cache."""
    bits, rng = 4 if dtype is np.uint8 else 8, np.random.default_rng(1)
    pasts = rng.integers(0, 256, (2, batch, 2, rows, 2 * bits)).astype(dtype)
    shape = (2, 1) if mode == "PER_TENSOR" else (2, 32)
    scales = rng.uniform(2, 4, shape).astype("f") / 2**bits
    changes = dict(zip(["past_k", "past_v", "k_scale", "v_scale"], [*pasts, *scales]))
    return changes, {
        "k_quant_type": mode,
        "v_quant_type": mode,
        "kv_cache_bit_width": bits,
    }


def test_sliding_cache(snapshot):
    case = sliding(2, 5, [9])
    check(case, snapshot)
    assert_native(case)


@pytest.mark.parametrize("rows", [3, 5])
@pytest.mark.parametrize(
    ("length", "lengths"),
    [(2, [2]), (7, [7, 7]), (1, [1, 3, 4, 5, 6, 7, 8, 9, 20]), (6, [10]), (3, [6])],
)
def test_sliding_cache_at_each_stage(length, rows, lengths):
    check(sliding(length, rows, lengths))


def test_an_empty_sliding_cache_grows_to_its_window():
    empty = dict.fromkeys(["past_k", "past_v"], np.zeros((1, 2, 0, 16), "f"))
    unused = dict.fromkeys(["past_k", "past_v"], np.ones((1, 2, 3, 16), "f"))
    case = grouped("", 5, 0, [5], empty, local_window_size=3, sliding_window_cache=1)
    case.expected = sliding(5, 3, [5], unused).expected
    check(case)


def test_quantized_cache(snapshot):
    changes, attributes = quantized(np.int8, "PER_TENSOR", 3)
    case = grouped("", 2, 3, [5], changes, **attributes)
    module = check(case, snapshot)
    inputs = [torch.from_numpy(x) for x in case.inputs[0].values()]
    module(inputs[0], inputs[1].requires_grad_(), *inputs[2:])[0].sum().backward()
    assert inputs[1].grad.any()


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_cache_quantized_by_channel(dtype):
    changes, attributes = quantized(dtype, "PER_CHANNEL", 4, batch=2)
    check(grouped("", 1, 4, [5, 3], changes, **attributes))


def test_quantized_cache_slides():
    changes, attributes = quantized(np.int8, "PER_CHANNEL", 4, batch=2)
    check(sliding(1, 4, [9, 2], changes, **attributes))


def test_float8_cache_holds_the_nearest_float8():
    dtype, scale = ml_dtypes.float8_e4m3fn, np.float32([0.004])
    past = np.zeros((1, 2, 0, 16), dtype)
    changes = {"past_k": past, "past_v": past, "k_scale": scale, "v_scale": scale}
    case = grouped(
        "", 1, 0, [1], changes, k_quant_type="PER_TENSOR", v_quant_type="PER_TENSOR"
    )
    y, _, present = onnx_import.load(case.model)(
        *map(to_torch, case.inputs[0].values())
    )
    codes = (
        (case.inputs[0]["v"] / scale).clip(-448, 448).astype(dtype).reshape(1, 2, 1, 16)
    )
    assert_same(present, codes, 0)
    assert_same(y, (codes.astype("f") * scale).repeat(2, axis=1).reshape(1, 1, 64))


def test_norms_of_the_heads_come_before_the_rotation(snapshot):
    """onnxruntime's CPU has no such norms, so it gets normalized queries and keys."""
    weights = dict(
        zip(["q_norm", "k_norm"], np.linspace(0.5, 2, 32, dtype="f").reshape(2, 16))
    )
    case = grouped("", 2, 3, [5], weights, qk_norm_epsilon=0.25, k_norm_epsilon=0.5)
    plain = grouped("", 2, 3, [5])
    for side, epsilon in [("q", 0.25), ("k", 0.5)]:
        heads = case.inputs[0][side].reshape(1, 2, -1, 16)
        heads = heads / np.sqrt(np.mean(heads**2, -1, keepdims=True) + epsilon)
        plain.inputs[0][side] = (heads * weights[f"{side}_norm"]).reshape(1, 2, -1)
    case.expected = onnxruntime_results(plain)
    check(case, snapshot)
    assert_native(case)


@pytest.mark.parametrize(("keys", "past"), [(3, None), (0, None), (3, (1, 2, 2, 16))])
def test_new_keys_must_be_as_many_as_the_queries(keys, past):
    changes = {"k": (1, keys, 32), "v": (1, keys, 32), "past_k": past, "past_v": past}
    case = grouped("", 2, 2, [4], changes)
    with pytest.raises(Exception, match="must have the same sequence length"):
        onnxruntime_results(case)
    with pytest.raises(InvalidModelError, match=f"2 queries but {keys} new keys"):
        onnx_import.load(case.model)


def paged(changes=None, bits=None, **attributes):
    """The CPU has no kernel, so each sequence goes through GroupQueryAttention alone."""
    offsets, pasts = np.int32([0, 3, 4, 6]), np.int32([0, 5, 3])
    table = np.int32([[4, -1], [2, 0], [1, 5]])
    tables = np.random.default_rng(2).standard_normal((2, 96, 8), "f")
    shared = {"cos": tables[0], "sin": tables[1], **(changes or {})}
    operands = {
        "q": (6, 64),
        "k": (6, 32),
        "v": (6, 32),
        "pages_k": (6, 4, 2, 16),
        "pages_v": (6, 4, 2, 16),
        "offsets": offsets,
        "pasts": pasts,
        "table": table,
        **skip(
            "cos", "sin", "slots", "sinks", "q_norm", "k_norm", "k_scale", "v_scale"
        ),
    }
    outputs = "y, new_pages_k, new_pages_v"
    case = node_case(
        "",
        "PagedAttention",
        operands | shared,
        outputs,
        stored=STORED,
        do_rotary=1,
        **dict.fromkeys(["k_cache_dtype", "v_cache_dtype"], bits and f"int{bits}"),
        **HEADS,
        **attributes,
    )
    given, ys = case.inputs[0], []
    pages = {side: given[f"pages_{side}"].copy() for side in "kv"}
    for start, stop, past, own in zip(offsets, offsets[1:], pasts, table):
        total = past + stop - start
        places = own[np.arange(total) // 4], np.arange(total) % 4
        alone = {key: x for key, x in shared.items() if key in STORED}
        alone |= {key: given[key][None, start:stop] for key in "qkv"}
        alone |= {
            f"past_{s}": pages[s][places][:past].swapaxes(0, 1)[None] for s in "kv"
        }
        twin = grouped("", 0, 0, [total], alone, kv_cache_bit_width=bits, **attributes)
        y, *caches = onnxruntime_results(twin)
        ys.append(y[0])
        for side, cache in zip("kv", caches):
            pages[side][places] = cache[0].swapaxes(0, 1)
    case.expected = [np.concatenate(ys), *pages.values()]
    return case


def test_paged_attention(snapshot):
    check(paged(), snapshot)
    check(paged({"sinks": np.float32([1, 0, -1, 2])}, local_window_size=2, softcap=2.0))


@pytest.mark.parametrize(("dtype", "bits"), [(np.int8, 8), (np.uint8, 4)])
def test_quantized_pages(dtype, bits):
    rng = np.random.default_rng(1)
    pages = rng.integers(0, 256, (2, 6, 4, 2, 2 * bits)).astype(dtype)
    scales = rng.uniform(2, 4, (2, 2, 1, 16)).astype("f") / 2**bits
    changes = dict(zip(["pages_k", "pages_v", "k_scale", "v_scale"], [*pages, *scales]))
    check(paged(changes, bits, k_quant_type="PER_CHANNEL", v_quant_type="PER_CHANNEL"))


def sparse(length, lengths):
    batch = len(lengths)
    past = np.random.default_rng(1).standard_normal((2, batch, 2, 64, 16), "f")
    for index, total in enumerate(lengths):
        past[:, index, :, total - length :] = 0
    operands = {
        "qkv": (batch, length, 128),
        **skip("k", "v"),
        "past_k": past[0],
        "past_v": past[1],
        "row_starts": np.int32([[0, 1, 3, 5, 8], [0, 1, 3, 6, 9]]),
        "columns": np.int32(
            [[0, 0, 1, 1, 2, 1, 2, 3, -1], [0, 0, 1, 0, 1, 2, 0, 2, 3]]
        ),
        "total": np.int32(max(lengths)),
        "lengths": np.int32(lengths),
        **TABLES,
    }
    stored, outputs = (*STORED, "row_starts", "columns"), "y, present_k, present_v"
    case = node_case(
        "",
        "SparseAttention",
        operands,
        outputs,
        stored=stored,
        sparse_block_size=16,
        do_rotary=1,
        **HEADS,
    )
    # The kernel wants each cache's input and output in one buffer.
    oracle = session(case.model)
    binding = oracle.io_binding()
    binding.bind_output("y")
    values = {
        k: onnxruntime.OrtValue.ortvalue_from_numpy(x.copy())
        for k, x in case.inputs[0].items()
    }
    for key, value in values.items():
        binding.bind_ortvalue_input(key, value)
    for side in "kv":
        binding.bind_ortvalue_output(f"present_{side}", values[f"past_{side}"])
    oracle.run_with_iobinding(binding)
    case.expected = [x.copy() for x in binding.copy_outputs_to_cpu()]
    return case


def test_sparse_attention(snapshot):
    check(sparse(60, [60]), snapshot)
    check(sparse(1, [35, 35]))


def multimodal(name, x, pairs=6, **attributes):
    positions = np.random.default_rng(1).integers(0, 9, (3, 2, 3))
    operands = {"x": x, "positions": positions, "cos": (96, pairs), "sin": (96, pairs)}
    return node_case(name, "MRotaryEmbedding", operands, stored=STORED, **attributes)


def test_multimodal_rotary_embedding(snapshot):
    check(multimodal("", (2, 3, 24), mrope_section=[1, 2, 3], num_heads=2), snapshot)


@each(
    multimodal("taking_turns", (2, 2, 3, 12), mrope_section=[3, 2, 1], mrope_layout=1),
    multimodal("long_section", (2, 2, 3, 12), mrope_section=[1, 1, 4], mrope_layout=1),
    multimodal(
        "scaled", (2, 2, 3, 12), mrope_section=[6, 0, 0], scale=2.0, interleaved=1
    ),
    multimodal(
        "partial",
        (2, 3, 32),
        mrope_section=[2, 2, 2],
        num_heads=2,
        rotary_embedding_dim=12,
    ),
)
def test_multimodal_layouts(case):
    check(case)
