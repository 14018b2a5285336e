import numpy as np

from tests.harness import check, each
from tests.ir.passes.fusing import (
    assert_leaves,
    assert_not_fused,
    formula,
    kinds,
    leaves,
)

NUMBERS = {"half": 0.5, "one": 1, "three": 3, "six": 6, "zero": 0, "sixth": 1 / 6}
NUMBERS |= {"root": 2**0.5, "inverse": 0.5**0.5, "k": 0.044715, "c": 0.7978845608}
NUMBERS |= {"last": [-1], "middle": [1]}
ERF = "a = Div(x, root) b = Erf(a) g = Add(b, one) h = Mul(x, g) y = Mul(h, half)"
TANH = """s = Add(x, q) t = Mul(c, s) u = Tanh(t) g = Add(one, u)
    h = Mul(half, g) y = Mul(x, h)"""
CUBE = "p = Pow(x, three) q = Mul(p, k) " + TANH
RAMP = "a = Add(x, three) r = Clip(a, zero, six) "
SHIFTED = "m = ReduceMax(x, last) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, last) "
ROWS = "s = Shape(x) r = {} p = {}(r) y = Reshape(p, s)"


def case(name, body, changes=None, **options):
    return formula(name, body, constants=NUMBERS | (changes or {}), **options)


@leaves(
    (case("gelu", ERF), "Gelu"),
    (
        case(
            "gelu_double",
            ERF,
            {"dtype": "double"},
            x="double[0] x",
            expected=lambda x: [x],
        ),
        "Gelu",
    ),
    (
        case(
            "gelu_by_products",
            """h = Mul(half, x) a = Mul(inverse, x) b = Erf(a) g = Add(one, b)
            y = Mul(g, h)""",
        ),
        "Gelu",
    ),
    (
        case(
            "gelu_by_erfc",
            """h = Mul(half, x) n = Neg(x) a = Mul(n, inverse) b = Erf(a)
            g = Sub(one, b) y = Mul(h, g)""",
        ),
        "Gelu",
    ),
    (case("gelu_tanh", CUBE), "Gelu"),
    (case("gelu_jax", "o = Mul(k, x) p = Mul(x, o) q = Mul(x, p) " + TANH), "Gelu"),
    (case("silu", "s = Sigmoid(x) y = Mul(s, x)"), "Swish"),
    (case("silu_paddle", "a = Mul(x, one) s = Sigmoid(a) y = Mul(x, s)"), "Swish"),
    (case("mish", "s = Softplus(x) t = Tanh(s) y = Mul(x, t)"), "Mish"),
    (case("hardsigmoid", RAMP + "y = Mul(r, sixth)"), "HardSigmoid"),
    (case("hardswish", RAMP + "p = Mul(x, r) y = Div(p, six)"), "HardSwish"),
    (case("hardswish_gated", RAMP + "g = Div(r, six) y = Mul(x, g)"), "HardSwish"),
    (case("softmax", SHIFTED + "y = Div(e, s)"), "Softmax"),
    (case("log_softmax", SHIFTED + "l = Log(s) y = Sub(d, l)"), "LogSoftmax"),
    (case("upgraded", ROWS.format("Flatten<axis=2>(x)", "Softmax")), "Softmax"),
    (case("log_rows", ROWS.format("Flatten<axis=-1>(x)", "LogSoftmax")), "LogSoftmax"),
    (
        case("reshaped", ROWS.format("Reshape(x, to)", "Softmax"), {"to": [-1, 4]}),
        "Softmax",
    ),
    (case("rsqrt", "a = Abs(x) r = Sqrt(a) y = Div(one, r)"), "Abs Rsqrt"),
)
def test_fused(case, expected):
    assert_leaves(case, expected)


@each(
    case("other_root", ERF, {"root": 1.4142}),
    case("other_cubic", CUBE, {"k": 0.0447}),
    case("interior_output", ERF, outputs="y, g"),
    case("other_gate", "n = Neg(x) s = Sigmoid(n) y = Mul(s, x)"),
    case("default_hardsigmoid", "g = HardSigmoid(x) y = Mul(x, g)"),
    case("other_axis", SHIFTED.replace("e, last", "e, middle") + "y = Div(e, s)"),
    case(
        "trained_half",
        ERF.replace("half", '"act.weight"'),
        weights={"act.weight": np.float32([0.5])},
    ),
    case(
        "constant_adds_axis",
        ERF.replace("half", "wide"),
        weights={"wide": np.full((1, 1, 1, 1), 0.5, np.float32)},
    ),
)
def test_near_miss(case):
    assert_not_fused(case, "Gelu", "Swish", "HardSwish", "Softmax")


@each(
    case("two_axes", ROWS.format("Flatten<axis=1>(x)", "Softmax")),
    case("no_axis", ROWS.format("Flatten<axis=3>(x)", "Softmax")),
    case("other_rows", ROWS.format("Reshape(x, to)", "Softmax"), {"to": [-1, 6]}),
    case("columns", ROWS.format("Flatten<axis=2>(x)", "Softmax<axis=0>")),
    case(
        "other_result",
        "r = Flatten<axis=2>(x) p = Softmax(r) y = Reshape(p, to)",
        {"to": [-1, 4, 3]},
    ),
)
def test_softmax_of_other_rows_keeps_its_reshapes(case):
    assert kinds(case)[-2:] == ["Softmax", "Reshape"]
    check(case)
