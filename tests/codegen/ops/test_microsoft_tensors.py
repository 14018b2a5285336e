"""The onnxruntime operators that other exporters write."""

import numpy as np
import pytest

from tests.harness import Case, check, each

RNG = np.random.default_rng(0)


def case(name, signature, node, outputs="y", **settings):
    text = f"({signature}) => ({outputs}) {{ {outputs} = com.microsoft.{node} }}"
    return Case(name, text, **settings)


def crop_and_resize(name, size, attributes=""):
    boxes = np.r_[RNG.uniform(-0.2, 1.2, (20, 4)), [[0, 0, 1, 1]]]
    return case(
        name,
        "float[2,3,9,12] x, float[R,4] boxes, int32[R] images",
        f"CropAndResize{attributes}(x, boxes, images, size)",
        weights={"size": np.int32(size)},
        inputs={"boxes": boxes, "images": np.arange(21) % 2},
    )


def ban(name, size):
    feeds = [{"tokens": RNG.integers(0, 3, (4, n))} for n in (1, 2, 3, 12)]
    node = f"NGramRepeatBlock<ngram_size={size}>(tokens, scores)"
    return case(name, "int64[4,T] tokens, float[4,5] scores", node, inputs=feeds)


def hashing(name, dtype, attributes="", **settings):
    return case(name, f"{dtype}[N] x", f"MurmurHash3{attributes}(x)", **settings)


TRANSPOSED = "ConvTransposeWithDynamicPads<strides=[2,3]>(x, w, pads, b)"
KERNEL = {"w": (2, 3, 3, 3), "b": (3,)}
WORDS = ["", "a", "ab", "abc", "abcd", "Straße und Weg"]


@each(
    case(
        "gather_nd",
        "float[3,4] x, int32[2,2] i",
        "GatherND(x, i)",
        inputs={"i": [[0, 1], [2, 3]]},
    ),
    case(
        "pad",
        "float[N,3] x",
        "Pad(x, pads, fill)",
        weights={"pads": np.array([[0, 1, 2, 0]]), "fill": np.float32([2])},
    ),
    case("range", "int64[1] a, int64 b", "Range(a, b)", inputs={"a": [2], "b": 7}),
    case(
        "unique", "float[6] x", "Unique(x)", "y, i, n", inputs={"x": [3, 1, 3, 2, 1, 3]}
    ),
    case(
        "dynamic_pads",
        "float[N,2,4,5] x, int64[4] pads",
        TRANSPOSED,
        weights=KERNEL,
        inputs={"pads": [1, 0, 2, 1]},
    ),
    crop_and_resize("crop_and_resize", [4, 5]),
    case("matmul_16", "int16[N,3] a, int16[3,4] b", "MatMulInteger16(a, b)"),
    ban("ban_repeats", 3),
    hashing("hash", "string", "<positive=0, seed=-7>", inputs=[{"x": WORDS}]),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    case(
        "fixed_pads",
        "float[N,2,4,5] x",
        TRANSPOSED,
        weights=KERNEL | {"pads": np.array([1, 0, 2, 1])},
    ),
    crop_and_resize("nearest", [3, 7], '<mode="nearest", extrapolation_value=2.0>'),
    crop_and_resize("one_sample", [1, 2]),
    case(
        "largest_products",
        "int16[1,2] a, int16[2,1] b",
        "MatMulInteger16(a, b)",
        inputs={"a": [[32767, 3]], "b": [[32767], [1]]},
    ),
    ban("unigrams", 1),
    ban("bigrams", 2),
)
def test_values(case):
    check(case)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "float", "double"])
def test_numbers_are_hashed_by_their_bytes(dtype):
    check(hashing("", dtype))
