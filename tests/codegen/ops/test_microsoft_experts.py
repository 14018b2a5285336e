"""Mixtures of experts, and the forms that weights take for CUDA."""

import ml_dtypes
import numpy as np
import pytest
import torch

import onnx_import
from onnx_import.errors import InvalidModelError
from tests.harness import check, each
from tests.single_node import assert_native, node_case, onnxruntime_results, skip

EXPERTS, HIDDEN, INNER = 4, 64, 128
SWIGLU = {"activation_type": "swiglu", "swiglu_fusion": 1}
GPT_OSS = {
    **SWIGLU,
    "activation_alpha": 1.702,
    "activation_beta": 1.0,
    "swiglu_limit": 7.0,
}
E2M1 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def random(*shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape, "f")


def random_bytes(*shape):
    return np.random.default_rng(2).integers(0, 256, shape, np.uint8)


def mixture(name, op, weights, tokens=None, stored=None, **attributes):
    operands = {"x": random(2, 3, HIDDEN), "logits": random(6, EXPERTS, seed=3)}
    operands |= (tokens or {}) | weights
    stored = weights.keys() - {"shares"} if stored is None else stored
    return node_case(name, op, operands, stored=stored, **{"k": 2} | attributes)


def float_weights(fused=False):
    width = 2 * INNER if fused else INNER
    return {
        "w1": random(EXPERTS, width, HIDDEN),
        "b1": random(EXPERTS, width),
        "w2": random(EXPERTS, HIDDEN, INNER, seed=4),
        "b2": random(EXPERTS, HIDDEN),
    }


def integer_weights(bits=(4, 4), block_size=None, zeros=False):
    layers, points = {}, skip("w3", "s3", "b3")
    for n, size, rows, columns in zip("12", bits, (2 * INNER, HIDDEN), (HIDDEN, INNER)):
        blocks = (rows, columns // block_size) if block_size else (rows,)
        layers[f"w{n}"] = random_bytes(EXPERTS, rows, columns * size // 8)
        layers[f"s{n}"] = random(EXPERTS, *blocks) / 2**size
        layers[f"b{n}"] = random(EXPERTS, rows)
        width = -(-blocks[-1] * size // 8)
        points[f"z{n}"] = random_bytes(EXPERTS, *blocks[:-1], width) if zeros else None
    return layers | points | skip("z3", "shares")


def unpacked(packed, bits):
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    return (packed[..., None] >> shifts & 2**bits - 1).reshape(*packed.shape[:-1], -1)


def like_floats(name, weights, matrices, **attributes):
    """For what the CPU cannot run: it must equal MoE with these two matrices."""
    floats = {
        "w1": matrices[0],
        "b1": weights["b1"],
        "w2": matrices[1],
        "b2": weights["b2"],
    }
    case = mixture(name, "QMoE", weights, **attributes, **SWIGLU)
    case.expected = onnxruntime_results(mixture("", "MoE", floats, **SWIGLU))
    return case


def float4_case(kind, block_size, scale_type):
    weights, matrices = integer_weights(block_size=block_size), []
    for n, rows, columns in [("1", 2 * INNER, HIDDEN), ("2", HIDDEN, INNER)]:
        weights[f"w{n}"] = packed = random_bytes(EXPERTS, columns, rows // 2)
        weights[f"s{n}"] = scale = (abs(weights[f"s{n}"]) + 0.1).astype(scale_type)
        weights[f"g{n}"] = overall = np.float32([0.5, 1, 0.3, 2])
        scale = scale.astype("f").repeat(block_size, -1) * overall[:, None, None]
        matrices.append(E2M1[unpacked(packed, 4)].swapaxes(1, 2) * scale)
    return like_floats(kind, weights, matrices, quant_type=kind)


def mixed_case():
    weights = integer_weights((2, 4), block_size=32)
    matrices = [
        (unpacked(weights[f"w{n}"], bits) - np.float32(2 ** (bits - 1)))
        * weights[f"s{n}"].repeat(32, -1)
        for n, bits in [(1, 2), (2, 4)]
    ]
    return like_floats(
        "mixed_bits", weights, matrices, block_size=32, fc1_expert_weight_bits=2
    )


def swapped(weights):
    """Older files declare the same memory as [experts, in, out]."""
    w1, w2 = weights["w1"], weights["w2"]
    return weights | {
        "w1": w1.reshape(EXPERTS, HIDDEN, -1),
        "w2": w2.reshape(EXPERTS, INNER, -1),
    }


@each(
    mixture(
        "floats",
        "MoE",
        float_weights(fused=True),
        normalize_routing_weights=1,
        **GPT_OSS,
    ),
    mixture(
        "integers", "QMoE", integer_weights(block_size=32), block_size=32, **SWIGLU
    ),
    float4_case("fp4", 32, ml_dtypes.float8_e8m0fnu),
)
def test_experts(case, snapshot):
    check(case, snapshot)
    assert_native(case)


TIES = {"logits": np.float32([[1, 1, 1, 1], [2, 1, 1, 0], [0, 0, 1, 0]] * 2)}
SHARES = {"shares": np.float32([[1, 2, 3, -1], [0, 0, 0, 0], [4, 1, 1, 2]] * 2)}


@each(
    *(
        mixture(kind, "MoE", float_weights(), activation_type=kind)
        for kind in ("relu", "gelu", "silu", "identity")
    ),
    mixture("ties", "MoE", float_weights() | skip("b1", "b2"), TIES),
    mixture("one_axis", "MoE", float_weights(), {"x": (6, HIDDEN)}, k=1),
    mixture("swapped", "MoE", swapped(float_weights())),
    mixture("computed", "MoE", float_weights(), stored=()),
    mixture("ignored_mixer", "MoE", float_weights(), use_sparse_mixer=1),
    mixture("by_row", "QMoE", integer_weights((8, 8)), expert_weight_bits=8, **GPT_OSS),
    mixture("row_zeros", "QMoE", integer_weights(zeros=True), **SWIGLU),
    mixture(
        "block_zeros",
        "QMoE",
        integer_weights(block_size=32, zeros=True),
        block_size=32,
        **SWIGLU,
    ),
    mixed_case(),
    mixture("swapped_codes", "QMoE", swapped(integer_weights()), stored=(), **SWIGLU),
    mixture(
        "computed_codes",
        "QMoE",
        integer_weights(block_size=32, zeros=True),
        stored=(),
        block_size=32,
        **SWIGLU,
    ),
    mixture("shares", "QMoE", integer_weights() | SHARES, **SWIGLU),
    mixture(
        "normalized_shares",
        "QMoE",
        integer_weights() | SHARES,
        normalize_routing_weights=1,
        **SWIGLU,
    ),
    float4_case("nvfp4", 16, ml_dtypes.float8_e4m3fn),
)
def test_other_forms(case):
    check(case)


def test_gates_in_halves_or_in_a_third_layer_equal_interleaved_ones():
    weights = float_weights(fused=True)
    interleaved = mixture("", "MoE", weights, **GPT_OSS)
    gate, up = (
        {key: weights[key][:, start::2] for key in ("w1", "b1")} for start in (0, 1)
    )
    halves = {key: np.concatenate([gate[key], up[key]], axis=1) for key in gate}
    third = gate | {"w3": up["w1"], "b3": up["b1"]}
    for fusion, changes in [(2, halves), (0, third)]:
        case = mixture(
            "", "MoE", weights | changes, **GPT_OSS | {"swiglu_fusion": fusion}
        )
        case.expected = onnxruntime_results(interleaved)
        check(case)


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def gelu(x):
    return x * sigmoid(2 * np.sqrt(2 / np.pi, dtype="f") * (x + 0.044715 * x**3))


@pytest.mark.parametrize(
    ("attributes", "activate"),
    [
        ({"activation_type": "relu2"}, lambda x: x.clip(0) ** 2),
        (
            {"activation_type": "geglu", "swiglu_fusion": 1},
            lambda x: gelu(x[..., ::2]) * x[..., 1::2],
        ),
        (
            {**SWIGLU, "swiglu_limit": 1.0, "swiglu_limit_after_activation": 1},
            lambda x: (
                (x * sigmoid(x))[..., ::2].clip(None, 1) * x[..., 1::2].clip(-1, 1)
            ),
        ),
    ],
)
def test_activations_that_only_cuda_has(attributes, activate):
    weights = float_weights(fused="swiglu_fusion" in attributes)
    first_wins = {"logits": np.float32([[100, 0, 0, 0]] * 6)}
    case = mixture("", "MoE", weights, first_wins, k=1, **attributes)
    w1, b1, w2, b2 = (x[0] for x in weights.values())
    case.expected = lambda x, _: [activate(x @ w1.T + b1) @ w2.T + b2]
    check(case)


def test_sparse_mixer_shares_only_among_close_experts():
    weights = {key: 0 * x for key, x in float_weights().items()}
    weights |= {"b2": np.eye(EXPERTS, HIDDEN, dtype="f"), "w3": weights["w1"]}
    logits = np.float32([[10, 9.9, 5, 4], [1, 3, 2, 1.99]])
    tokens = {"x": (2, HIDDEN), "logits": logits}
    case = mixture(
        "", "MoE", weights, tokens, activation_type="silu", use_sparse_mixer=1
    )
    shares = np.float32([[sigmoid(0.1), 1, 0, 0], [0, 1, sigmoid(0.01), 0]])
    case.expected = [np.pad(shares, [(0, 0), (0, HIDDEN - EXPERTS)])]
    check(case)


def prepacked(packed, bits, *, interleaved=True):
    """CUTLASS's order, step by step, for bytes whose last axis holds a row."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    codes = unpacked(packed, bits).reshape(-1, packed.shape[-1] * 8 // bits)
    run, word = 128 // bits, 32 // bits
    order = [
        low + high + i
        for low in (0, 2, 4, 6)
        for high in range(0, run, 8)
        for i in (0, 1)
    ]
    stored = codes.reshape(-1, run)[:, order]
    if interleaved:
        stored = stored.reshape(-1, 16 // bits, codes.shape[1] // 64, 64).swapaxes(1, 2)
    stored = stored.reshape(-1, word)[:, [*range(0, word, 2), *range(1, word, 2)]]
    return (
        (stored.reshape(-1, len(shifts)) << shifts)
        .sum(-1, dtype=np.uint8)
        .reshape(packed.shape)
    )


def in_half(arrays):
    return {
        key: x.astype("e") if x is not None and x.dtype == "f" else x
        for key, x in arrays.items()
    }


@pytest.mark.parametrize("bits", [4, 8])
def test_half_precision_experts_with_swapped_sizes_are_in_cudas_order(bits):
    plain = in_half(integer_weights((bits, bits)))
    cuda = swapped(plain | {key: prepacked(plain[key], bits) for key in ("w1", "w2")})
    tokens = in_half({"x": random(6, HIDDEN), "logits": random(6, EXPERTS)})
    attributes = {"expert_weight_bits": bits, "normalize_routing_weights": 1, **SWIGLU}
    case = mixture("", "QMoE", cuda, tokens, **attributes)
    case.expected = onnxruntime_results(
        mixture("", "QMoE", plain, tokens, **attributes)
    )
    check(case)


def test_swapped_experts_that_fill_no_tile_are_in_plain_order():
    weights = {"w1": random_bytes(EXPERTS, 16, 32), "s1": random(EXPERTS, 32) / 256}
    weights |= {"b1": None, "w2": random_bytes(EXPERTS, 32, 16)}
    weights |= {"s2": random(EXPERTS, 16) / 256}
    tokens = in_half({"x": random(6, 16), "logits": random(6, EXPERTS)})
    check(mixture("", "QMoE", in_half(weights), tokens, expert_weight_bits=8))


@pytest.mark.parametrize(("bits", "layout"), [(2, 1), (4, 1), (8, 1), (4, 2), (8, 2)])
def test_prepacked_matmul(bits, layout):
    def product(codes, **attributes):
        operands = {"x": (3, 128), "w": codes.reshape(16, 4, -1), "scale": (16, 4)}
        sizes = {"K": 128, "N": 16, "bits": bits, "block_size": 32}
        return node_case(
            "", "MatMulNBits", operands, stored=("w", "scale"), **sizes, **attributes
        )

    codes = random_bytes(16, 16 * bits)
    case = product(
        prepacked(codes, bits, interleaved=layout == 1), weight_prepacked=layout
    )
    case.expected = onnxruntime_results(product(codes))
    check(case)


@pytest.mark.parametrize("input_scale", [None, np.float32(0.004)])
def test_float8_weights(input_scale, snapshot):
    codes, scale = (40 * random(5, 12)).astype(ml_dtypes.float8_e4m3fn), random(5, 2)
    x, bias = random(3, 12).astype("e"), random(5).astype("e")
    operands = {
        "x": x,
        "w": codes,
        "scale": scale,
        "input_scale": input_scale,
        "b": bias,
    }
    if input_scale:
        x = (x / input_scale).clip(-448, 448).astype(codes.dtype).astype(
            "f"
        ) * input_scale
    y = x @ (codes.astype("f") * scale.repeat(8, axis=1)[:, :12]).T + bias
    op, stored = "MatMulBlockQuantizedFp8Weight", operands.keys() - {"x"}
    case = node_case(
        "", op, operands, stored=stored, expected=[y.astype("e")], block_size=8
    )
    check(case, snapshot if input_scale else None)


def test_float4_weights(snapshot):
    packed, scale = (
        random_bytes(5, 16),
        abs(random(5, 2)).astype(ml_dtypes.float8_e4m3fn),
    )
    x = random(3, 32).astype("e")
    operands = {
        "x": x,
        "w": packed,
        "scale": scale.view("B"),
        "overall": np.float32([0.3]),
    }
    codes = E2M1[unpacked(packed, 4)]
    y = x @ (codes * scale.astype("f").repeat(16, axis=1) * 0.3).T
    op, stored = "MatMulBlockQuantizedFp4Weight", operands.keys() - {"x"}
    check(
        node_case("", op, operands, stored=stored, expected=[y.astype("e")]), snapshot
    )


def test_experts_compile_and_follow_the_device():
    case = mixture("", "QMoE", integer_weights(), **SWIGLU)
    module = onnx_import.load(case.model)
    inputs = [torch.from_numpy(x) for x in case.inputs[0].values()]
    compiled = torch.compile(module, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(*inputs), module(*inputs))
    assert module.to("meta")(*(x.to("meta") for x in inputs)).shape == (2, 3, HIDDEN)


@pytest.mark.parametrize(
    ("weights", "attributes", "message"),
    [
        (float_weights() | {"b2": (EXPERTS, 3)}, {}, "'b2' .* does not fit 'w2'"),
        (float_weights(), {"k": 5}, "cannot choose 5 of 4"),
        (float_weights() | skip("b2"), SWIGLU, "does not fit the layer before it"),
        (float_weights(), {"activation_type": "swiglu"}, "needs a third layer"),
    ],
)
def test_experts_that_do_not_fit_are_refused(weights, attributes, message):
    with pytest.raises(InvalidModelError, match=message):
        onnx_import.load(mixture("", "MoE", weights, **attributes).model)
