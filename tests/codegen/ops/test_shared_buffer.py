import numpy as np
import pytest

import onnx_import
from onnx_import.errors import UnsupportedError
from tests.harness import Case, assert_trains, check, each, parse, results_of

BEAMS = np.random.default_rng(0).integers(0, 2, (2, 2, 6))
MASK = [[1, 0, 1, 1], [1, 1, 1, 1], [0, 0, 1, 1], [1, 1, 0, 1]]
TYPES = {
    "q": "float[4,1,8]",
    "k": "float[4,1,8]",
    "v": "float[4,1,8]",
    "qkv": "float[4,1,24]",
    "memory_k": "float[4,2,4,4]",
    "memory_v": "float[4,2,4,4]",
    "past_k": "float[4,2,6,4]",
    "past_v": "float[4,2,6,4]",
    "past": "float[2,4,2,6,4]",
    "mask": "int32[4,4]",
    "bias": "float[4,2,1,4]",
    "shared_bias": "float[1,2,1,4]",
    "used": "int32[1]",
    "width": "int32[1]",
    "beams": "int32[2,2,6]",
}
MHA = "com.microsoft.MultiHeadAttention<num_heads=2"
MASKED = "com.microsoft.DecoderMaskedMultiHeadAttention<num_heads=2"
SHARED = "past_present_share_buffer=1"
CACHED = "y, new_k, new_v"


def model(name, inputs, outputs, body, *, types=None, used=3, **settings):
    """A model whose inputs, by name, have the `TYPES` above."""
    types = TYPES | (types or {})
    declared = ", ".join(f"{types[x]} {x}" for x in inputs.split())
    results = outputs.replace("scores", "float[B,H,S,T] scores")
    feed = {"mask": MASK, "used": [used], "width": [2], "beams": BEAMS}
    text = f"({declared}) => ({results}) {{ {body} }}"
    return Case(name, text, inputs=[feed], **settings)


def node(name, call, operands, outputs=CACHED, **settings):
    """`operands` has a - for each that is left out, and w or b for weights."""
    inputs = " ".join(x for x in operands.split() if x in TYPES)
    listed = ", ".join(operands.replace("-", '""').split())
    return model(name, inputs, outputs, f"{outputs} = {call}>({listed})", **settings)


def several(length):
    return dict.fromkeys("qkv", f"float[4,{length},8]")


@each(
    node("beams", MHA, "q k v - - - past_k past_v used beams"),
    node("cross_attention", MASKED, "q memory_k memory_v", "y"),
)
def test_shared_buffer(case, snapshot):
    check(case, snapshot)


@each(
    node("no_beams", MHA, "q k v - mask bias past_k past_v used"),
    node("empty", MHA, "q k v - - - past_k past_v used beams", used=0),
    node("last_row", MHA, "q k v - - - past_k past_v used beams", used=5),
    node("bias_per_prompt", MHA, "q k v - mask bias past_k past_v used beams"),
    node("scores", MHA, "q k v - - - past_k past_v used beams", f"{CACHED}, scores"),
    node("prompt", MHA, "q k v - - - past_k past_v used beams", types=several(2)),
    node(
        "causal",
        f"{MHA}, unidirectional=1",
        "q k v - - - past_k past_v used",
        types=several(3),
        used=2,
    ),
    node("memory", MHA, "q memory_k memory_v - - - - - used beams", "y"),
    node("growing", MHA, "q k v - - - memory_k memory_v"),
    node("masked", f"{MASKED}, {SHARED}", "q k v mask shared_bias past_k past_v used"),
    node(
        "masked_beams",
        f"{MASKED}, {SHARED}, output_qk=1, scale=0.3, mask_filter_value=-2.0",
        "q k v mask bias past_k past_v used width beams b",
        f"{CACHED}, scores",
        weights={"b": (24,)},
    ),
    node(
        "masked_memory",
        MASKED,
        "q memory_k memory_v mask - - - used width beams b",
        "y",
        weights={"b": (24,)},
    ),
)
def test_values(case):
    check(case)


# onnxruntime has no CPU kernel for what follows, so it runs the same in other operators.


def test_query_key_and_value_side_by_side():
    operands = "qkv - - - - past_k past_v used"
    body = f"""q, k, v = Split<axis=2, num_outputs=3>(qkv)
        {CACHED} = {MHA}>(q, k, v, "", "", "", past_k, past_v, used)"""
    expected = results_of(model("", "qkv past_k past_v used", CACHED, body))
    check(node("packed", f"{MASKED}, {SHARED}", operands, expected=expected))


@pytest.mark.parametrize(
    ("operator", "operands", "beams"),
    [
        ("Attention", "q w b mask past - used", '""'),
        ("DecoderMaskedSelfAttention", "q w b mask past - used width beams", "beams"),
    ],
)
def test_self_attention_on_a_stacked_buffer(operator, operands, beams):
    weights = {"w": (8, 24), "b": (24,)}
    body = f"""qkv = MatMul(q, w)
        a, k, v = Split<axis=2, num_outputs=3>(qkv)
        first, second = Split<axis=0, num_outputs=2>(past)
        axis = Constant<value_ints=[0]>()
        past_k = Squeeze(first, axis)
        past_v = Squeeze(second, axis)
        {CACHED} = {MHA}>(a, k, v, b, mask, "", past_k, past_v, used, {beams})
        upper = Unsqueeze(new_k, axis)
        lower = Unsqueeze(new_v, axis)
        present = Concat<axis=0>(upper, lower)"""
    inputs = " ".join(x for x in operands.split() if x in TYPES)
    expected = results_of(model("", inputs, "y, present", body, weights=weights))
    call = f"com.microsoft.{operator}<num_heads=2, {SHARED}"
    case = node("", call, operands, "y, present", weights=weights, expected=expected)
    assert_trains(check(case), case)


@pytest.mark.parametrize("width", [4, 8])
def test_attention_rotates_as_gpt_neox_does(width):
    turns = np.arange(9)[:, None] * 10000.0 ** (-np.arange(0, width, 2) / width)
    weights = {"w": (6, 48), "b": (48,)}
    tables = {"cos": np.float32(np.cos(turns)), "sin": np.float32(np.sin(turns))}
    signature = "(float[B,3,6] x, float[2,B,2,2,8] past) => (y)"
    rotary = f"com.microsoft.RotaryEmbedding<num_heads=2, rotary_embedding_dim={width}>"
    apart = f"""{signature} <int64 zero = {{0}}, int64 one = {{1}}, int64[1] at = {{2}}> {{
        product = MatMul(x, w)
        qkv = Add(product, b)
        q, k, v = Split<axis=2, num_outputs=3>(qkv)
        turned_q = {rotary}(q, at, cos, sin)
        turned_k = {rotary}(k, at, cos, sin)
        past_k = Gather(past, zero)
        past_v = Gather(past, one)
        {CACHED} = {MHA}, unidirectional=1>(
            turned_q, turned_k, v, "", "", "", past_k, past_v
        )
    }}"""
    fused = f"""{signature} {{
        y, present = com.microsoft.Attention<
            num_heads=2, unidirectional=1, do_rotary=1, rotary_embedding_dim={width}
        >(x, w, b, "", past)
    }}"""
    expected = results_of(Case("", apart, weights=weights | tables))
    check(Case("", fused, weights=weights, expected=expected))


def test_cross_attention_without_heads_is_refused():
    text = f"(float[1,1,8] q, float[1,3,8] k) => (y) {{ y = {MASKED}>(q, k, k) }}"
    with pytest.raises(UnsupportedError, match="keys must have four axes"):
        onnx_import.load(parse(text))
