import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from tests.harness import Case, assert_matches, check, each, parse, session

NAN, INF = float("nan"), float("inf")


@each(
    Case(
        "operators",
        """(float[N,3] a, float[3] b) => (y, z) <float two = {2}, float one = {1}> {
            s = Sum(a, b, two)
            d = Div(two, s)
            r = Div(one, b)
            y = Mean(d, r)
            z = Less(two, a)
        }""",
    ),
    Case(
        "integer_division",
        """(int64[N] a, uint8[N] u) => (q, m, f, p) <int64 k = {-4}, uint8 j = {3}> {
            q = Div(a, k)
            m = Mod(a, k)
            f = Mod<fmod=1>(a, k)
            p = Div(u, j)
        }""",
    ),
    Case(
        "extremes",
        """(float[3] a, float[3] b) => (y, z) <float low = {-1e9}> {
            y = Min(a, b)
            z = Max(low, a)
        }""",
        inputs={"a": [NAN, 1, -INF], "b": [0, NAN, 2]},
    ),
    Case(
        "powers",
        """(float[4] x, int32[4] n) => (a, b, c, d, e)
        <float two = {2}, int32 minus = {-3}> {
            a = Pow(x, two)
            b = Pow(two, x)
            c = Pow(x, n)
            d = Pow(n, x)
            e = Pow(n, minus)
        }""",
        inputs={"x": [-1, 2, 0.5, 1], "n": [16777217, -1, 9, 1]},
    ),
    Case(
        "where",
        """(bool[N,1] mask, float[N,3] x) => (a, b, c)
        <float zero = {0}, float low = {-1e9}> {
            a = Where(mask, low, x)
            b = Where(mask, x, zero)
            c = Where(mask, low, zero)
        }""",
    ),
    Case(
        "strings",
        """(string[2] a, string b, string c) => (y, z) {
            same = Equal(a, b)
            y = Where(same, b, a)
            z = Equal(b, c)
        }""",
        inputs={"a": ["x", "yz"], "b": "x", "c": "y"},
    ),
    Case(
        "uint32",
        """(uint32[2] a, uint32[2] b) => (y, z) <uint32 k = {4000000000}> {
            s = Add(a, b)
            y = Div(s, b)
            z = Greater(a, k)
        }""",
        inputs={"a": [2**32 - 1, 5], "b": [7, 2**31]},
    ),
    Case(
        "uint64",
        "(uint64[2] a, uint64[2] b) => (y, z) { y = Max(a, b) z = Div(a, b) }",
        inputs={"a": [2**64 - 1, 5], "b": [7, 2**63]},
    ),
)
def test_arithmetic(case, snapshot):
    check(case, snapshot)


def test_zero_remainder_takes_the_divisors_sign():
    model = parse("(float[4] a, float[4] b) => (y) { y = Mod(a, b) }", 28)
    a, b = torch.tensor([-0.0, 0, 4, -4]), torch.tensor([2.0, -2, -2, 2])
    module = assert_matches(model, [{"a": a.numpy(), "b": b.numpy()}])
    assert torch.equal(module(a, b).signbit(), b.signbit())


def test_a_number_divided_by_a_tensor_is_rounded_once():
    text = "(float[99] x) => (y) <float k = {3}> { y = Div(k, x) }"
    check(Case("", text, tolerance=0))


def test_large_fill_values_survive_half_precision():
    text = """(bool[2] mask, float[2] x) => (y) <float low = {-1e9}> {
        y = Where(mask, low, x)
    }"""
    module = check(Case("", text)).half()
    y = module(torch.tensor([True, False]), torch.ones(2).half())
    assert y.tolist() == [-65504, 1]


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint16", "uint32", "uint64"])
def test_shifts_beyond_the_width(dtype):
    info = np.iinfo(dtype)
    x = np.array([[info.max], [info.min], [5]], dtype)
    counts = np.array([0, 1, info.bits - 1, info.bits, info.max, info.min], dtype)
    text = f"""({dtype}[3,1] x, {dtype}[6] n) => (left, right) {{
        left = BitShift<direction="LEFT">(x, n)
        right = BitShift<direction="RIGHT">(x, n)
    }}"""
    feed = {"x": x, "n": counts}
    assert_matches(parse(text, 28), [feed], expected=[x << counts, x >> counts])


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64"])
def test_unsigned_operators_near_the_limits(dtype):
    top = np.iinfo(dtype).max
    b = np.array([1, 2, 3, top // 2, top // 2 + 1, top // 2 + 2, top - 1, top], dtype)
    a = np.append(b, b[:1] - 1)[:, None]
    rules = {
        **{"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Mod": np.mod},
        **{"Div": np.floor_divide, "Min": np.minimum, "LessOrEqual": np.less_equal},
        "BitwiseXor": np.bitwise_xor,
    }
    body = " ".join(f"y{op} = {op}(a, b)" for op in rules)
    outputs = ", ".join(f"y{op}" for op in rules)
    text = f"({dtype}[9,1] a, {dtype}[8] b) => ({outputs}) {{ {body} }}"
    expected = [rule(a, b) for rule in rules.values()]
    assert_matches(parse(text), [{"a": a, "b": b}], expected=expected)


FLOATS = ["float16", "float32", "float64"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
OPERATORS = {
    **dict.fromkeys(["Add", "Sub", "Mul", "Div", "Min", "Max"], FLOATS + INTEGERS),
    **dict.fromkeys(["Equal", "Less", "GreaterOrEqual", "Where"], FLOATS + INTEGERS),
    **dict.fromkeys(["Mod", "BitwiseAnd", "BitwiseXor"], INTEGERS),
    **{"Mod<fmod=1>": FLOATS, "Pow": FLOATS[1:], "And": ["bool"], "Xor": ["bool"]},
}


@st.composite
def operations(draw):
    """An operator and its operands, of which any may be a constant."""
    op = draw(st.sampled_from(list(OPERATORS)))
    dtype = np.dtype(draw(st.sampled_from(OPERATORS[op])))
    dtypes = [np.dtype(bool)] * (op == "Where") + [dtype, dtype]
    shapes = arrays.mutually_broadcastable_shapes(num_shapes=len(dtypes), max_dims=3)
    operands = [
        draw(arrays.arrays(*pair)) for pair in zip(dtypes, draw(shapes).input_shapes)
    ]
    if op in ("Div", "Mod"):  # these divisors can stop the process
        operands[1][(operands[1] == 0) | (operands[1] == -1)] = 3
    return op, operands, draw(st.sets(st.integers(0, len(operands) - 1)))


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(operations())
def test_types_and_broadcasting(operation):
    op, operands, constants = operation
    named = {f"x{index}": operand for index, operand in enumerate(operands)}
    weights = {f"x{index}": operands[index] for index in constants}
    feed = {name: value for name, value in named.items() if name not in weights}
    model = parse(f"() => (y) {{ y = {op}({', '.join(named)}) }}", weights=weights)
    for name, value in feed.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        info = onnx.helper.make_tensor_value_info(name, dtype, value.shape)
        model.graph.input.append(info)
    try:
        expected = session(model).run(None, feed)
    except NoKernel:
        from onnx.reference import ReferenceEvaluator

        with np.errstate(all="ignore"):
            expected = ReferenceEvaluator(model).run(None, feed)
    assert_matches(model, [feed], expected=expected)
