import numpy as np
import pytest

from onnx_import.errors import UnsupportedError
from tests.harness import Case, check, each, parse, source_of

ELEMENTS = {"i": [[-1, 0], [2, 1]]}
TUPLES = {"i": [[-1], [0]]}


@each(
    Case(
        "gather_elements",
        "(float[N,3] x, int32[2,2] i) => (y) { y = GatherElements<axis=1>(x, i) }",
        inputs=ELEMENTS,
    ),
    Case(
        "gather_largest",
        "(float[N,3] x) => (y) { i = ArgMax<axis=1>(x) y = GatherElements<axis=1>(x, i) }",
    ),
    Case(
        "gather_nd",
        "(float[2,N,3] x, int64[2,1] i) => (y, z) { y = GatherND(x, i) z = GatherND<batch_dims=1>(x, i) }",
        inputs=TUPLES,
    ),
    Case(
        "scatter_elements",
        "(float[N,3] x, int64[2,2] i, float[2,2] u) => (y) { y = ScatterElements<axis=1>(x, i, u) }",
        inputs=ELEMENTS,
    ),
    Case(
        "scatter_nd",
        "(float[N,3] x, int64[2,1] i, float[2,3] u) => (y) { y = ScatterND(x, i, u) }",
        inputs=TUPLES,
    ),
    Case("non_zero", "(bool[N,3] x) => (y) { y = NonZero(x) }"),
    Case(
        "trilu",
        "(float[N,N] x) => (y, z) { y = Trilu(x, k) z = Trilu<upper=0>(x) }",
        weights={"k": np.int64(1)},
    ),
    Case(
        "top_k", "(int32[N,40] x) => (v, i) { v, i = TopK(x, k) }", weights={"k": [9]}
    ),
    Case(
        "split",
        "(float[N,6] x) => (a, b, c, d) { a, b = Split<axis=1, num_outputs=2>(x) c, d = Split<axis=-1>(x, s) }",
        weights={"s": [2, 4]},
    ),
    Case("tile", "(float[N,2] x) => (y) { y = Tile(x, r) }", weights={"r": [2, 3]}),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case("non_zero_scalar", "(float x) => (y) { y = NonZero(x) }"),
    Case(
        "smallest_values",
        "(float[5,N] x, int64[1] k) => (v) { v, i = TopK<axis=0, largest=0>(x, k) }",
        inputs=[{"k": [0]}, {"k": [3]}],
    ),
    Case(
        "split_uneven",
        "(float[7] x) => (a, b, c) { a, b, c = Split<num_outputs=3>(x) }",
    ),
    Case("split_dynamic", "(float[N] x) => (a, b) { a, b = Split<num_outputs=2>(x) }"),
    Case(
        "split_dynamic_even",
        "(float[N] x) => (a, b) { a, b = Split(x) }",
        opset=11,
        sizes=[{"N": 0}, {"N": 6}],
    ),
    Case(
        "split_computed",
        "(float[5] x, int64[2] s) => (a, b) { a, b = Split(x, s) }",
        inputs={"s": [0, 5]},
    ),
    Case(
        "split_sizes",
        "(float[N,M,4] x) => (a, b, c) { s = Shape(x) a, b, c = Split<num_outputs=3>(s) }",
    ),
    Case(
        "tile_computed",
        "(float[N,2] x, int64[2] r) => (y) { y = Tile(x, r) }",
        inputs={"r": [0, 2]},
    ),
    Case(
        "tile_first_opset",
        "(float[2,3] x) => (y) { y = Tile(x, n, axis) }",
        opset=1,
        weights={"n": np.float32(2), "axis": np.float32(1)},
        expected=lambda x: [np.tile(x, (1, 2))],
    ),
    Case(
        "scatter_mean_rounds_down",
        '(int8[2] x, int32[2,1] i, int8[2] u) => (y) { y = ScatterND<reduction="mean">(x, i, u) }',
        opset=29,
        inputs={"x": [-100, 5], "i": [[0], [-2]], "u": [-100, -101]},
        expected=[np.int8([-101, 5])],
    ),
    Case(
        "scatter_whole_tensor",
        '(float[3] x, int64[2,0] i, float[2,3] u) => (y) { y = ScatterND<reduction="add">(x, i, u) }',
        expected=lambda x, i, u: [x + u.sum(0)],
    ),
)
def test_values(case):
    check(case)


@pytest.mark.parametrize("reduction", ["add", "mul", "max", "min"])
@pytest.mark.parametrize("dtype", ["float", "int32"])
def test_repeated_indices_are_reduced(reduction, dtype):
    text = f"""({dtype}[3,2] x, int64[3,1] i, {dtype}[3,2] u, {dtype}[3,1] v) => (y, z) {{
        y = ScatterND<reduction="{reduction}">(x, i, u)
        z = ScatterElements<reduction="{reduction}">(x, i, v)
    }}"""
    check(Case("", text, inputs={"i": [[2], [-1], [0]]}))


def test_strings_cannot_be_reduced():
    text = '(string[2] x, int64[2] i) => (y) { y = ScatterElements<reduction="add">(x, i, x) }'
    with pytest.raises(UnsupportedError, match="strings cannot be reduced"):
        source_of(parse(text))
