import numpy as np
import pytest

import onnx_import
from onnx_import.errors import InvalidModelError
from tests.harness import Case, assert_trains, check, each, results_of
from tests.quantized import at_run_time, scales


def product(name, quant_type=1, k=24, n=5, block_size=16, more="", width=None):
    """Blocks span rows, and the last is not full."""
    text = f"""(float[M,{width or k}] x) => (y) {{
        y = com.microsoft.MatMulBnb4<
            K={k}, N={n}, block_size={block_size}, quant_type={quant_type}{more}
        >(x, packed, absmax)
    }}"""
    packed = (np.arange((k * n + 1) // 2) * 37).astype(np.uint8)
    weights = {"packed": packed, "absmax": scales(-(-k * n // block_size))}
    return Case(name, text, weights=weights)


def with_bias(case):
    text = case.model.replace("y = ", "z = ").replace(
        "absmax)", "absmax) y = Add(z, b)"
    )
    return Case(case.name, text, weights={**case.weights, "b": (5,)})


def not_transposed():
    """onnxruntime's CPU kernel gives garbage for this, but can show the matrix."""
    transposed = results_of(product("", quant_type=0))
    case = product("fp4_not_transposed", quant_type=0, more=", transB=0", width=5)
    case.expected = lambda x: [x @ transposed(np.eye(24, dtype="f"))[0].T]
    return case


@each(
    with_bias(product("nf4_with_bias")),
    not_transposed(),
)
def test_bnb4(case, snapshot):
    check(case, snapshot)


@each(
    product("fp4", quant_type=0, k=32, n=4, block_size=32),
    product("odd_count", k=7, n=3),
    product("training_mode", more=", training_mode=1"),
    at_run_time(product("computed_weights")),
)
def test_values(case):
    check(case)


def test_the_bias_trains():
    case = with_bias(product("bias"))
    assert_trains(check(case), case)


def test_too_few_scales_are_refused():
    case = product("short")
    case.weights["absmax"] = scales(3)
    with pytest.raises(InvalidModelError, match=r"must be \(8,\)"):
        onnx_import.load(case.proto())
