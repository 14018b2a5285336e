"""The parts of recent decoders: hyper-connections, Engram, routers and GGUF tables."""

import numpy as np
import pytest
import torch

from onnx_import.ir.nodes.rare.packing import GGUF_BLOCKS
from tests.codegen.ops.test_microsoft_tensors import case
from tests.harness import assert_matches, check, each, make_feeds, parse

RNG = np.random.default_rng(0)
GROUPED, FLAT = "float[B,T,3,4] x", "float[B,T,12] x"


def norm(name, x, scale, attributes=""):
    node = f"BranchwiseRMSNorm{attributes}(x{', scale' if scale else ''})"
    return case(name, x, node, weights={"scale": scale} if scale else {})


def pre_mix(name, x, gates, attributes=""):
    node = f"HyperConnectionPreMix{attributes}(x, gates)"
    return case(name, f"{x}, float[B,T,{gates}] gates", node)


def post_mix(name, x, gates, attributes="", mixing=", mixing"):
    signature = (
        f"{x}, float[B,T,4] update, float[B,T,{gates}] gates, float[B,T,3,3] mixing"
    )
    node = f"HyperConnectionPostMix{attributes}(x, update, gates{mixing})"
    return case(name, signature, node)


def router(name, attributes, operands="", outputs="y", **settings):
    node = f"MoEGroupRouter<{attributes}>(x, bias{operands})"
    settings = {"weights": {"bias": (12,)}} | settings
    return case(name, FLAT, node, outputs, **settings)


def hashing(name, operands="", attributes="", dtype="int64", packed=False):
    node = f"""{"Varlen" if packed else ""}NGramHashMapping<max_ngram_size=4,
        n_head_per_ngram=2, pad_id=-3{attributes}>(x, factors, moduli{operands})"""
    large = np.iinfo(dtype).max // 3
    weights = {
        "factors": np.array([large, 7, -large // 5, 11], dtype),
        "moduli": np.array([101, 103, 107, 109, 113, 127], dtype),
        "offsets": np.arange(6, dtype=dtype) * 200,
        "end": np.array(2, dtype),
    }
    shapes = [(9,)] if packed else [(2, 9), (2, 1)]
    feeds = [
        {
            "x": RNG.integers(0, 5, s),
            "head": RNG.integers(0, 5, (2, 3)),
            "at": [0, 2, 9],
        }
        for s in shapes
    ]
    x = f"{dtype}[T] x, int32[3] at" if packed else f"{dtype}[2,T] x"
    signature = f"{x}, {dtype}[2,3] head"
    return case(name, signature, node, "y, tail", weights=weights, inputs=feeds)


def packed_table(name, number):
    elements, size = GGUF_BLOCKS[name]
    table = RNG.integers(0, 64, (5, 2 * size), np.uint8)  # so every scale is finite
    node = (
        f"GatherPacked<packed_type={number}, K={2 * elements}, output_dtype=1>(w, ids)"
    )
    return case(name, "int64[B,T] ids", node, weights={"w": table})


NORM = norm("norm", FLAT, (12,), "<num_branches=3, epsilon=0.01>")
SILU = case("silu", FLAT, "ScaledSiLU<alpha=0.25>(x)")
ENGRAM = case(
    "engram",
    f"{GROUPED}, float[B,T,3,4] query, float[B,T,4] value",
    "EngramGate(x, query, value, key_scale, query_scale, scale)",
    "y, normed",
    weights=dict.fromkeys(["key_scale", "query_scale", "scale"], (3, 4)),
)


@each(
    NORM,
    SILU,
    ENGRAM,
    pre_mix("pre_mix", GROUPED, "3", "<reduction_scale=0.5>"),
    post_mix("post_mix", GROUPED, "3"),
    router("router", "top_k=3, n_group=4, topk_group=2"),
    hashing("hashes", ", head, offsets, end", ", reset_on_eos=1"),
    hashing(
        "packed_hashes", ", at, head, offsets, end", ", reset_on_eos=1", packed=True
    ),
    packed_table("q8_0", 8),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    norm("no_scale", GROUPED, None),
    norm("shared_scale", FLAT, (4,), "<num_branches=3>"),
    norm("scale_matrix", GROUPED, (3, 4)),
    norm("flat_scale", GROUPED, (12,)),
    norm("half", "float16[B,3,4] x", (4,)),
    case("silu_input", f"{FLAT}, float scale", "ScaledSiLU<alpha=9.0>(x, scale)"),
    *(pre_mix(f"pre_{g}", GROUPED, g) for g in ("3,1", "3,4")),
    *(
        pre_mix(f"flat_pre_{g}", FLAT, g, "<num_branches=3>")
        for g in ("3", "3,4", "12")
    ),
    post_mix("unmixed", GROUPED, "3,4", mixing=""),
    post_mix("flat_post", FLAT, "3,1", "<num_branches=3>"),
    router("one_group", "top_k=2, router_sentinel=-5.0"),
    router("large_sums", "top_k=2, n_group=6, topk_group=2, group_topk=5"),
    router(
        "ties",
        "top_k=3, n_group=3, topk_group=2",
        weights={"bias": np.zeros(12, np.float32)},
        inputs=[{"x": RNG.integers(0, 2, (5, 5, 12))}],
    ),
    hashing("no_past", dtype="int32"),
    hashing("end_without_reset", ", , , end"),
    hashing("reset_without_end", ", head", ", reset_on_eos=1"),
    hashing("packed_without_past", ", at", packed=True),
    *map(packed_table, ["q4_0", "q5_0", "q5_k", "q6_k"], [2, 6, 13, 14]),
    *map(packed_table, ["iq4_nl", "iq4_xs", "q2_0"], [20, 23, 42]),
)
def test_values(case):
    check(case)


def test_the_router_may_leave_the_choice_to_its_reader():
    text = """(float[T,256] x) => (biased, scores) {
        unused, biased, scores = com.microsoft.MoEGroupRouter<top_k=2>(x, bias, w)
    }"""
    model = parse(text, weights={"bias": (6,), "w": (6, 256)})
    model.graph.node[0].output[0] = ""
    assert_matches(model)


@pytest.mark.parametrize("layer", [NORM, ENGRAM], ids=lambda layer: layer.name)
def test_the_scales_train(layer):
    module, (feed, _) = check(layer), make_feeds(layer.proto())
    results = module(*map(torch.from_numpy, feed.values()))
    sum(y.sum() for y in results).backward()
    assert {bool(p.grad.any()) for p in module.parameters()} == {True}
