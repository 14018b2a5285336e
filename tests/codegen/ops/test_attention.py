import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator

import onnx_import
from onnx_import.errors import InvalidModelError
from tests.harness import Case, assert_matches, check, each, make_feeds, parse

HEADS = "float[B,4,S,8] q, float[B,2,S,8] k, float[B,2,S,8] v"
PAST = "float[B,2,P,8] past_k, float[B,2,P,8] past_v"


@each(
    Case(
        "causal_grouped",
        f"({HEADS}) => (y) {{ y = Attention<is_causal=1>(q, k, v) }}",
        opset=23,
    ),
    Case(
        "flat_with_mask",
        """(float[B,S,8] q, float[B,T,8] k, float[B,T,8] v, float[S,T] mask) => (y) {
            y = Attention<q_num_heads=2, kv_num_heads=2, scale=0.3>(q, k, v, mask)
        }""",
        opset=23,
    ),
    Case(
        "cache_and_softcap",
        f"""({HEADS}, {PAST}) => (y, new_k, new_v) {{
            y, new_k, new_v = Attention<is_causal=1, softcap=2.0>(q, k, v, "", past_k, past_v)
        }}""",
        opset=23,
    ),
    Case(
        "rotary",
        """(float[2,2,3,8] x, int64[2,3] positions) => (y) {
            y = RotaryEmbedding(x, cos_cache, sin_cache, positions)
        }""",
        opset=23,
        weights={"cos_cache": (128, 4), "sin_cache": (128, 4)},
        inputs={"positions": [[0, 1, 2], [8, 3, 5]]},
    ),
)
def test_attention(case, snapshot):
    check(case, snapshot)


def test_linear_attention(snapshot):
    model = parse(
        """(float[B,T,8] q, float[B,T,4] k, float[B,T,6] v, float[B,T,2] g, float[B,T,1] beta)
        => (y, state) {
            y, state = LinearAttention<q_num_heads=4, kv_num_heads=2>(q, k, v, "", g, beta)
        }""",
        opset=27,
    )

    def expected(*arrays):
        names = ["q", "k", "v", "g", "beta"]
        return ReferenceEvaluator(model).run(None, dict(zip(names, arrays)))

    check(Case("", model, expected=expected), snapshot)


def test_flex_attention_without_modifiers_is_the_fused_kernel():
    model = parse(
        f"({HEADS}) => (y) {{ y = ai.onnx.preview.FlexAttention(q, k, v) }}", 26
    )
    (feed,) = make_feeds(model, [{}])
    assert_matches(model, [feed], expected=ReferenceEvaluator(model).run(None, feed))


@pytest.mark.parametrize("softcap", [0.0, 2.0])
def test_a_query_that_sees_no_key_gives_zeros_and_finite_gradients(softcap):
    model = parse(
        f"""({HEADS}, int64[B] lengths) => (y) {{
            y = Attention<is_causal=1, softcap={softcap}>(q, k, v, "", "", "", lengths)
        }}""",
        opset=24,
    )
    q, kv = torch.randn(1, 4, 3, 8, requires_grad=True), torch.randn(1, 2, 3, 8)
    y = onnx_import.load(model)(q, kv, kv, torch.tensor([1]))
    y.sum().backward()
    assert not y[:, :, :2].any() and q.grad.isfinite().all()
    np.testing.assert_allclose(y[0, ::2, 2].detach(), kv[0, :, 0], rtol=1e-5)


def test_heads_must_divide_the_width():
    model = parse(
        "(float[B,S,8] x) => (y) { y = Attention<q_num_heads=3, kv_num_heads=3>(x, x, x) }",
        opset=23,
    )
    with pytest.raises(InvalidModelError, match="cannot be split into 3 heads"):
        onnx_import.load(model)
