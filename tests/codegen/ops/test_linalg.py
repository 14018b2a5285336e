import numpy as np
import pytest

from onnx_import.errors import InvalidModelError
from tests.harness import Case, check, each, parse, source_of


@each(
    Case(
        "einsum",
        '(float[N,3,4] a, float[N,M,4] b) => (y) { y = Einsum<equation="b i d, b j d -> b i j">(a, b) }',
    ),
    Case("det", "(float[N,3,3] x) => (y) { y = Det(x) }"),
    Case(
        "grouped",
        "(float[2,4] x, float[3,5,4] w, int64[2,2] g, float[3,5] b) => (y) { y = GroupedMatMul<transB=1>(x, w, g, b) }",
        opset=29,
        inputs={"g": [[2, 0], [2, 2]]},
        expected=lambda x, w, g, b: [np.einsum("mk,msnk->msn", x, w[g]) + b[g]],
    ),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "implicit",
        '(float[N,3,4] a, float[1,4,2] b) => (y) { y = Einsum<equation="...kj,...ji">(a, b) }',
    ),
    Case(
        "diagonal", '(float[N,3,3] a) => (y) { y = Einsum<equation="...ii->...i">(a) }'
    ),
    Case("integer_sum", '(int32[N,3] a) => (y) { y = Einsum<equation="ij->i">(a) }'),
)
def test_values(case):
    check(case)


@pytest.mark.parametrize("equation", ["i;j", "ijk->i", "ij,jk", "ij->k"])
def test_bad_equation(equation):
    text = f'(float[2,3] a) => (y) {{ y = Einsum<equation="{equation}">(a) }}'
    with pytest.raises(InvalidModelError, match="Einsum"):
        source_of(parse(text))
