import numpy as np
import pytest

from tests.harness import Case, check, each, source_of

LAST = {"axes": [-1]}


@each(
    Case(
        "constant_axes",
        """(float[N,3,4] x) => (a, b, c, d, e) {
            a = ReduceMean(x, axes)
            b = ReduceMax<keepdims=0>(x, axes)
            c = ReduceL2(x, axes)
            d = ReduceSum<keepdims=0>(x)
            e = ReduceProd(x, axes)
        }""",
        weights=LAST,
    ),
    Case(
        "may_be_empty",
        "(float[N,3] x) => (y) { y = ReduceMax<axes=[0]>(x) }",
        opset=13,
        sizes=[{"N": 0}, {"N": 2}],
    ),
    Case(
        "computed_axes",
        "(float[2,3] x, int64[K] axes) => (y) { y = ReduceSum<noop_with_empty_axes=1>(x, axes) }",
        inputs=[{"axes": []}, {"axes": [-1]}],
    ),
    Case(
        "arg",
        "(int32[N,30] x) => (a, b) { a = ArgMax<axis=1, keepdims=0>(x) b = ArgMin<axis=-1, select_last_index=1>(x) }",
    ),
    Case(
        "cumulative",
        "(int32[N,4] x) => (a, b) { a = CumSum(x, axis) b = CumSum<exclusive=1, reverse=1>(x, axis) }",
        weights={"axis": np.int64(1)},
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case("norm_of_scalar", "(float x) => (y) { y = ReduceL2(x) }", inputs={"x": -4}),
    Case("norm_of_three_axes", "(float[N,3,4] x) => (y) { y = ReduceL2(x) }"),
    Case(
        "integer_mean",
        "(int32[N,7] x) => (y) { y = ReduceMean(x, axes) }",
        weights=LAST,
    ),
    Case(
        "bool",
        "(bool[N,2] x) => (a, b) { a = ReduceMax(x, axes) b = ReduceMin(x) }",
        weights=LAST,
    ),
    Case(
        "half_log_sum_exp",
        "(float16[70000] x) => (y) { y = ReduceLogSumExp(x) }",
        inputs=[{"x": np.zeros(70000)}],
        expected=[np.float16([np.log(70000)])],
    ),
    Case(
        "unsigned",
        "(uint32[2] x) => (a, b) { a = ReduceMax(x) b = ReduceSum(x) }",
        inputs={"x": [2**32 - 1, 2]},
        expected=[np.uint32([2**32 - 1]), np.uint32([1])],
    ),
    Case(
        "cumulative_product",
        "(float[3] x, int64 axis) => (a, b) { a = CumProd<exclusive=1>(x, axis) b = LogCumSumExp(x) }",
        opset=29,
        inputs={"axis": -1},
        expected=lambda x, _: [
            np.float32([1, x[0], x[0] * x[1]]),
            np.logaddexp.accumulate(x),
        ],
    ),
    Case(
        "cumulative_empty",
        "(float[0] x) => (y) { y = CumSum<exclusive=1>(x, a) }",
        weights={"a": np.int64(0)},
    ),
)
def test_values(case):
    check(case)


def test_sizes_are_reduced_in_python():
    case = Case(
        "",
        """(float[N,M,4] x) => (y, z) {
            s = Shape(x)
            count = ReduceProd(s)
            y = Reshape(x, count)
            longest = ReduceMax(s)
            z = ConstantOfShape(longest)
        }""",
    )
    check(case)
    assert "torch.tensor" not in source_of(case.proto())


@pytest.mark.parametrize("op", ["Squeeze", "ReduceSum", "ReduceMean", "ReduceMax"])
@pytest.mark.parametrize("x", ["float[2,1,3] x", "float[] x"])
@pytest.mark.parametrize("axes", [[1, 1], [1, -2]])
def test_an_axis_that_is_listed_twice_counts_once(op, x, axes):
    feed = {"x": np.arange(6).reshape(2, 1, 3), "a": axes}
    body = f"=> (y) {{ y = {op}(x, a) }}"
    check(Case("", f"({x}) {body}", weights={"a": np.int64(axes)}, inputs=feed))
    check(Case("", f"({x}, int64[2] a) {body}", inputs=feed))
