import numpy as np

from tests.harness import Case, check, each

FUNCTIONS = """Abs Neg Sign Ceil Floor Round Reciprocal Sqrt Exp Log Erf IsNaN Sin Cos Tan
Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Relu Sigmoid Softplus Softsign HardSwish
Mish""".split()


@each(
    Case(
        "floats",
        "(float[N] x) => (y, z) { e = Exp(x) n = Neg(e) y = Mish(n) z = Sign(x) }",
    ),
    Case(
        "integers",
        """(int32[3] x, uint64[2] u) => (e, r, s, a, n) {
            e = Erf(x)
            r = Relu(x)
            s = Sign(u)
            a = Abs(u)
            n = BitwiseNot(u)
        }""",
        opset=18,
        inputs={"x": [-9, 0, 1], "u": [0, 2**63]},
        expected=lambda x, u: [np.int32([-1, 0, 0]), x.clip(0), np.sign(u), u, ~u],
    ),
)
def test_unary(case, snapshot):
    check(case, snapshot)


def test_every_function_on_special_values():
    body = " ".join(f"y{op} = {op}(x)" for op in FUNCTIONS)
    outputs = ", ".join(f"y{op}" for op in FUNCTIONS)
    x = [np.nan, -0.0, 0.5, -0.75, 1.5, 2.5, -30, 30]
    check(Case("", f"(float[8] x) => ({outputs}) {{ {body} }}", inputs={"x": x}))
