"""onnxruntime packs only on GPUs, so its operators on padded batches are the oracle."""

import numpy as np

from tests.harness import Case, assert_trains, check, each, results_of

SIGNATURE = "(float[3,4,8] x, int32[3] lengths, float[1,2,4,4] bias) => (y)"
LENGTHS = {"lengths": [1, 2, 4]}
WEIGHTS = {"w": (8, 24), "b": (24,)}


def packed(name, body, padded_body):
    text = f"""{SIGNATURE} {{
        tokens, offsets, starts, longest = com.microsoft.RemovePadding(x, lengths)
        {body}
        y = com.microsoft.RestorePadding(attended, offsets)
    }}"""
    padded = results_of(Case("", f"{SIGNATURE} {{ {padded_body} }}", weights=WEIGHTS))

    def expected(x, lengths, bias):
        is_real = np.arange(4) < lengths[:, None]
        return [padded(x, lengths, bias)[0] * is_real[..., None]]

    return Case(name, text, weights=WEIGHTS, inputs=LENGTHS, expected=expected)


ATTENTION = packed(
    "attention",
    """attended = com.microsoft.PackedAttention<num_heads=2>(
        tokens, w, b, offsets, starts, bias
    )""",
    'y = com.microsoft.Attention<num_heads=2>(x, w, b, lengths, "", bias)',
)


@each(ATTENTION)
def test_unpadded(case, snapshot):
    assert_trains(check(case, snapshot), case)


@each(
    packed(
        "separate",
        """attended = com.microsoft.PackedMultiHeadAttention<num_heads=2, scale=0.2>(
            tokens, tokens, tokens, b, offsets, starts, bias
        )""",
        """y = com.microsoft.MultiHeadAttention<num_heads=2, scale=0.2>(
            x, x, x, b, lengths, bias
        )""",
    ),
    Case(
        "offsets",
        """(float[3,4,1] x, int32[3] lengths) => (tokens, offsets, starts, longest) {
            tokens, offsets, starts, longest = com.microsoft.RemovePadding(x, lengths)
        }""",
        inputs={**LENGTHS, "x": np.arange(12).reshape(3, 4, 1)},
        expected=[
            np.float32([[0], [4], [5], [8], [9], [10], [11]]),
            np.int32([[0, 4, 5, 8], [9, 10, 11, 1], [2, 3, 6, 7]]),
            np.int32([0, 1, 3, 7]),
            np.int32([4]),
        ],
    ),
)
def test_values(case):
    check(case)
