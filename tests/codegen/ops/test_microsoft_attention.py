import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onnx_import
from onnx_import.errors import UnsupportedError
from tests.harness import Case, check, each, parse, results_of

seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)
TABLES = {"cos_cache": (128, 8), "sin_cache": (128, 8)}
NONE = '""'


@each(
    Case(
        "bert",
        """(float[2,S,6] x, int32[2] lengths) => (y) {
            y = com.microsoft.Attention<num_heads=2>(x, w, b, lengths)
        }""",
        weights={"w": (6, 24), "b": (24,)},
        inputs={"lengths": [2, 1]},
    ),
    Case(
        "causal_with_cache",
        """(float[B,S,8] q, float[B,S,8] k, float[B,S,8] v, float[B,2,P,4] pk, float[B,2,P,4] pv)
        => (y, new_k, new_v) {
            y, new_k, new_v = com.microsoft.MultiHeadAttention<num_heads=2, unidirectional=1>(
                q, k, v, "", "", "", pk, pv
            )
        }""",
    ),
    Case(
        "grouped_packed_rotary",
        """(float[1,2,64] qkv, float[1,1,3,16] pk, float[1,1,3,16] pv, int32[1] last, int32 total)
        => (y, new_k, new_v) {
            y, new_k, new_v = com.microsoft.GroupQueryAttention<
                num_heads=2, kv_num_heads=1, do_rotary=1
            >(qkv, "", "", pk, pv, last, total, cos_cache, sin_cache)
        }""",
        weights=TABLES,
        inputs={"last": [4], "total": 5},
    ),
)
def test_attention(case, snapshot):
    check(case, snapshot)


def check_node(op, attributes, operands, outputs):
    """`operands` holds arrays, shapes for random floats, or None."""
    rng = np.random.default_rng(0)
    arrays = {
        f"x{index}": rng.standard_normal(x, "f") if isinstance(x, tuple) else x
        for index, x in enumerate(operands)
        if x is not None
    }
    declared = ", ".join(
        f"{x.dtype.name.replace('float32', 'float')}{list(x.shape) or ''} {name}"
        for name, x in arrays.items()
    )
    listed = ", ".join(f"{name}={value}" for name, value in attributes.items())
    names = ", ".join(NONE if x is None else f"x{i}" for i, x in enumerate(operands))
    node = f"{outputs} = com.microsoft.{op}<{listed}>({names})"
    results = outputs.replace("scores", "float[B,H,S,T] scores")
    check(Case(op, f"({declared}) => ({results}) {{ {node} }}", inputs=[arrays]))


def chooser(data):
    return lambda *options: options[data.draw(st.integers(0, len(options) - 1))]


def padded_settings(draw, length, total):
    attributes = {"num_heads": 2, "unidirectional": draw(0, 1), "scale": draw(0.0, 0.3)}
    attributes["mask_filter_value"] = draw(-10000.0, -3.4028235e38, -2.0)
    # With -10000, float32 keeps too few digits of a row that is all padding.
    first = int(attributes["mask_filter_value"] == -10000) or draw(0, 1)
    tokens = np.int32([[1] * total, [first] + [0] * (total - 1)])
    masks = [None, np.int32([total, first]), tokens, tokens[:, None].repeat(length, 1)]
    return attributes, masks


@seeded
@given(st.data())
def test_attention_matches_onnxruntime(data):
    draw = chooser(data)
    length, past = draw(3, 1), draw(0, 2)
    attributes, masks = padded_settings(draw, length, length + past)
    width = 24
    if not past and draw(False, True):
        attributes["qkv_hidden_sizes"], width = [4, 4, 6], 14
    if attributes["mask_filter_value"] != -10000:
        masks.append(np.int32([length + past, length, 0, 1]))
    operands = [(2, length, 5), (5, width), (width,), draw(*masks)]
    if past:
        operands.append((2, 2, 2, past, 4))
    else:
        operands += [None, draw(None, (1, 2, length, length))]
    check_node("Attention", attributes, operands, "y, present" if past else "y")


@seeded
@given(st.data())
def test_multi_head_attention_matches_onnxruntime(data):
    draw = chooser(data)
    length, keys, past = draw(3, 1), draw(3, 4), draw(0, 2)
    keys = length if past else keys
    attributes, masks = padded_settings(draw, length, keys + past)
    has_heads = not past and draw(False, True)
    key = (2, 2, keys, 4) if has_heads else (2, keys, 8)
    operands = [(2, length, 8), key, key, draw(None, (24,)), draw(*masks)]
    operands.append(draw(None, (2, 1, length, keys + past)))
    operands += [(2, 2, past, 4)] * 2 if past else []
    outputs = "y" if has_heads else draw("y, k, v", "y, k, v, scores")
    check_node("MultiHeadAttention", attributes, operands, outputs)


@seeded
@given(st.data())
def test_group_query_attention_matches_onnxruntime(data):
    draw = chooser(data)
    # The new tokens, the rows of the cache, and the length of each sequence after.
    length, rows, lengths = draw(
        (4, 0, [4, 4]),
        (4, 0, [4, 2]),
        (1, 4, [5, 3]),
        (1, 6, [3, 2]),
        (2, 3, [5]),
        (3, 6, [3, 1]),
    )
    batch, total = len(lengths), max(lengths)
    # Under a window, onnxruntime's own kernels disagree on the rows that are padding.
    window = -1 if min(lengths) < length else draw(-1, 2)
    attributes = {
        "num_heads": 4,
        "kv_num_heads": 2,
        "local_window_size": window,
        "causal": 1 if window > 0 else draw(1, 0),
        "do_rotary": draw(0, 1),
        "rotary_interleaved": draw(0, 1),
        "scale": draw(0.0, 0.1),
        "softcap": draw(0.0, 2.0),
        "smooth_softmax": draw(0, 1),
    }
    separate = [(batch, length, heads * 32) for heads in (4, 2, 2)]
    forms = [separate, [(batch, length, 8 * 32), None, None]]
    if rows >= total:  # the cache may be borrowed, so that there are no new keys
        forms.append([separate[0], *[(batch, 0, 2 * 32)] * 2])
    operands = draw(*forms)
    operands += [(batch, 2, rows, 32) if rows else draw(None, (batch, 2, 0, 32))] * 2
    operands += [np.int32(lengths) - 1, np.array(total, np.int32)]
    operands += [(12, draw(16, 8))] * 2
    operands.append(draw(None, np.arange(batch * length).reshape(batch, -1)[::-1] + 2))
    operands += [draw(None, (batch, 1, length, total)), draw(None, (4,))]
    attributes["qk_output"] = draw(0, 2)
    outputs = "y, k, v, scores" if attributes["qk_output"] else "y, k, v"
    check_node("GroupQueryAttention", attributes, operands, outputs)


@pytest.mark.parametrize("positions", [[2], [[0, 1, 2], [5, 3, 4]]])
@pytest.mark.parametrize(
    ("x", "pairs", "attributes"),
    [
        ((2, 3, 16), 4, {"interleaved": 1}),
        ((2, 2, 3, 8), 4, {"scale": 2.0}),
        ((2, 3, 16), 2, {"num_heads": 2, "rotary_embedding_dim": 4}),
    ],
)
def test_rotary_embedding(x, pairs, attributes, positions):
    operands = [x, np.int64(positions), (9, pairs), (9, pairs)]
    check_node("RotaryEmbedding", attributes, operands, "y")


def test_megatrons_mask_is_cut_to_the_current_tokens():
    """onnxruntime takes it only on GPUs, and the part that counts everywhere."""

    def attention(mask, **settings):
        text = f"""(float[2,3,6] x, int32{mask} mask, float[2,2,2,P,4] past) => (y) {{
            y, present = com.microsoft.Attention<num_heads=2>(x, w, b, mask, past)
        }}"""
        return Case("", text, weights={"w": (6, 24), "b": (24,)}, **settings)

    def expected(x, mask, past):
        start = past.shape[3]
        part = mask[:, 0, start : start + 3, : start + 3]
        return results_of(attention("[2,3,T]"))(x, part, past)

    mask = np.random.default_rng(0).integers(0, 2, (2, 1, 9, 9))
    mask[..., 0] = 1
    check(attention("[2,1,9,9]", inputs={"mask": mask}, expected=expected))


def test_what_has_no_translation_is_refused_by_name():
    model = parse(
        """(float[B,S,8] x, int64[B,S] at) => (y) {
            y = com.microsoft.RotaryEmbedding<is_packed_batching=1>(x, at, cos, cos)
        }""",
        weights={"cos": (9, 4)},
    )
    with pytest.raises(UnsupportedError, match="is_packed_batching is not supported"):
        onnx_import.load(model)
