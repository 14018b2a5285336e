import numpy as np
import pytest

from onnx_import.errors import InvalidModelError
from tests.harness import Case, check, each, parse, source_of

ANY_RANK = [{"x": np.ones((2, 3))}, {"x": np.arange(24).reshape(2, 1, 3, 4)}]


@each(
    Case(
        "heads",
        """(float[N,T,6] x) => (y, z) {
            y = Reshape(x, split)
            t = Transpose<perm=[0,2,1,3]>(y)
            z = Reshape(t, merge)
        }""",
        weights={"split": [0, 0, 2, 3], "merge": [0, 2, -1]},
    ),
    Case(
        "computed_shape",
        "(float[2,6] x, int64[3] s) => (y) { y = Reshape(x, s) }",
        inputs={"s": [0, -1, 2]},
    ),
    Case(
        "partly_known_shape",
        """(float[N,12] x, int64 n) => (y, width) {
            batch = Shape<end=1>(x)
            rows = Unsqueeze(n, zero)
            s = Concat<axis=0>(batch, rows, two)
            y = Reshape(x, s)
            width = Shape<start=2>(y)
        }""",
        weights={"zero": [0], "two": [2]},
        inputs=[{"n": 6}, {"n": -1}],
    ),
    Case(
        "unknown_rank",
        "(float[] x) => (s, n, f, t) { s = Shape(x) n = Size(x) f = Flatten<axis=-1>(x) t = Transpose(x) }",
        inputs=ANY_RANK,
    ),
    Case(
        "flatten",
        "(float[N,3,M] x) => (a, b) { a = Flatten(x) b = Flatten<axis=2>(x) }",
    ),
    Case(
        "squeeze",
        "(float[N,1,3] x) => (a, b, c) { a = Squeeze(x, one) b = Unsqueeze(x, one) c = Unsqueeze(x, both) }",
        weights={"one": [1], "both": [-1, 0]},
    ),
    Case(
        "expand",
        "(float[N,1] x, float[M,1,4] like) => (y) { s = Shape(like) y = Expand(x, s) }",
    ),
    Case(
        "full",
        "(float[N,3] x) => (a, b) { s = Shape(x) a = ConstantOfShape(s) b = ConstantOfShape<value=int32[1]{7}>(s) }",
    ),
    Case(
        "range",
        """(float[N] x) => (a, b) {
            n = Size(x)
            a = Range(zero, n, one)
            limit = Cast<to=1>(n)
            b = Range(start, limit, step)
        }""",
        weights={
            "zero": np.int64(0),
            "one": np.int64(1),
            "start": np.float32(0),
            "step": np.float32(2),
        },
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "empty_grows",
        "(float[N,2] x) => (y) { y = Reshape(x, s) }",
        weights={"s": [0, 2, 4]},
        sizes=[{"N": 0}],
    ),
    Case(
        "squeeze_computed",
        "(float[1,3,1] x, int64[K] a) => (y) { y = Squeeze(x, a) }",
        inputs=[{"a": [-1]}, {"a": []}],
    ),
    Case(
        "unsqueeze_computed",
        "(float[N] x, int64[2] a) => (y) { y = Unsqueeze(x, a) }",
        inputs={"a": [-1, 0]},
    ),
    Case(
        "partly_known_repeats",
        "(float[1,2] x, int64[1] n) => (a, b, c) { s = Concat<axis=0>(n, two) a = Expand(x, s) b = Tile(x, s) c = ConstantOfShape(s) }",
        weights={"two": [2]},
        inputs={"n": [3]},
    ),
    Case(
        "fractional_range",
        "() => (y) { y = Range(a, b, c) }",
        weights={"a": np.float32(0), "b": np.float32(0.3), "c": np.float32(0.1)},
    ),
    Case(
        "computed_range",
        "(float a, float b, float c) => (y) { y = Range(a, b, c) }",
        inputs=[{"a": 1, "b": b, "c": 0.5} for b in (0, 3)],
    ),
)
def test_values(case):
    check(case)


@pytest.mark.parametrize("shape", [[4, -1], [-1, -1], [-2, 3], [7]])
def test_impossible_shape(shape):
    model = parse("(float[2,3] x) => (y) { y = Reshape(x, s) }", weights={"s": shape})
    with pytest.raises(InvalidModelError, match="Reshape.*shape"):
        source_of(model)


@pytest.mark.parametrize("op", ["Unsqueeze", "Squeeze"])
def test_run_time_axes_after_a_filled_tensor(op):
    text = (
        f"(int64[2] s, int64[1] a) => (y) {{ c = ConstantOfShape(s) y = {op}(c, a) }}"
    )
    check(Case("", text, inputs={"s": [3, 1], "a": [1]}))
