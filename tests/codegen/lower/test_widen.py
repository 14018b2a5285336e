"""Operators of other families, on types for which torch has few kernels."""

import ml_dtypes
import numpy as np
import pytest

import onnx_import
from tests.harness import Case, check, parse


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
def test_wide_unsigned(dtype):
    text = f"""({dtype}[2,3] x, {dtype} low) => (a, b, c, d, e, f, g, h, i, j, k)
    <int64[1] one = {{1}}, int64[4] pads = {{0, 1, 0, 0}}, int64[1,1] at = {{2}}> {{
        a = ReduceMax<keepdims=0>(x, one)
        b = ArgMin<axis=1, keepdims=0>(x)
        c = Clip(x, low)
        d, e = TopK(x, one)
        turned = Transpose(x)
        f = MatMul(x, turned)
        g = Pad(x, pads, low)
        h = GatherElements<axis=1>(x, at)
        i = Trilu(x)
        j = Unique(x)
        k = ScatterElements<reduction="max">(x, rows, x)
    }}"""
    top = np.iinfo(dtype).max
    x = np.array([[top, 1, top // 2 + 1], [7, top - 1, 0]], dtype)
    low = np.array(top // 2 + 2, dtype)
    expected = [
        *(x.max(1), x.argmin(1), np.maximum(x, low)),
        *(x.max(1, keepdims=True), x.argmax(1, keepdims=True), x @ x.T),
        *(np.hstack([np.full((2, 1), low), x]), x[:1, 2:], np.triu(x), np.unique(x)),
        np.stack([x.max(0), x[1]]),
    ]
    weights = {"rows": np.zeros((2, 3), np.int64)}
    check(Case("", text, 21, weights, {"x": x, "low": low}, expected=expected))


def test_inside_a_branch():
    text = """(bool c, uint32[2] x) => (y) {
        y = If<then_branch = a () => (uint32[2] s) { s = Add(x, x) },
               else_branch = b () => (uint32[2] t) { t = Identity(x) }>(c)
    }"""
    check(Case("", text, inputs={"c": True, "x": [2**31 + 1, 3]}))


def test_float8():
    text = "(float8e5m2[3] x) => (y, z) { y = IsInf(x) z = IsNaN(x) }"
    x = np.array([1, -np.inf, np.nan], ml_dtypes.float8_e5m2)
    expected = [np.isinf(x), np.isnan(x)]
    check(Case("", text, inputs={"x": x}, expected=expected))


def test_a_mean_of_uint64_is_refused():
    model = parse("(uint64[3] x) => (y) { y = ReduceMean(x) }")
    with pytest.raises(onnx_import.OnnxImportError, match="ReduceMean.*uint64"):
        onnx_import.load(model)
