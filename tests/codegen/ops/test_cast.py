import ml_dtypes
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from tests.harness import Case, assert_matches, check, each, parse, source_of

NAN, INF = float("nan"), float("inf")
NUMBERS = [t for t in DType if t.is_float or t.is_integer or t is DType.BOOL]
SMALL_FLOATS = [t for t in NUMBERS if t.is_float and t.bits <= 8]
SMALL_FLOATS.remove(DType.FLOAT8E8M0)


def name(dtype):
    return {DType.FLOAT32: "float", DType.FLOAT64: "double"}.get(dtype, str(dtype))


def check_by_reference(text, **feed):
    model = parse(text, 28)
    with np.errstate(all="ignore"):
        expected = ReferenceEvaluator(model).run(None, feed)
    assert_matches(model, [feed], expected=expected, tolerance=0)


@each(
    Case(
        "plain",
        """(float[N] x, int32[N] n) => (a, b, c) {
            a = Cast<to=7>(x)
            b = CastLike(n, x)
            c = Cast<to=2>(n)
        }""",
    ),
    Case(
        "narrow",
        """(float[6] x) => (a, b) {
            e = Cast<to=17>(x)
            a = Cast<to=1>(e)
            n = Cast<to=22>(x)
            b = Cast<to=6>(n)
        }""",
        inputs={"x": [0.5, 2.5, -1.5, 2.7, 7, -8]},
    ),
    Case(
        "strings",
        """(float[6] x, string[3] s) => (a, b, c) {
            a = Cast<to=8>(x)
            b = Cast<to=1>(a)
            c = Cast<to=6>(s)
        }""",
        inputs={"x": [1, 0.1, 1e-7, NAN, -INF, -0.0], "s": ["100.5", "-3", "0"]},
    ),
    Case(
        "bits",
        "(float[N] x) => (y, z) { y = BitCast<to=6>(x) z = BitCast<to=1>(y) }",
        opset=26,
        expected=lambda x: [x.view(np.int32), x],
    ),
)
def test_cast(case, snapshot):
    check(case, snapshot)


@pytest.mark.parametrize("source", NUMBERS, ids=str)
def test_every_pair_of_types(source):
    targets = [t for t in NUMBERS if t is not source]
    body = " ".join(f"y{t} = Cast<to={t.value}>(x)" for t in targets)
    outputs = ", ".join(f"y{t}" for t in targets)
    x = np.float32([1, 4, 3] if source.bits > 2 else [1] * 3).astype(source.numpy)
    model = parse(f"({name(source)}[3] x) => ({outputs}) {{ {body} }}", 28)
    exact = x.astype(np.float64)

    def converted(to):
        if not to.is_integer:
            return exact.astype(to.numpy)
        fits = source.is_integer | (exact <= ml_dtypes.iinfo(to.numpy).max)
        return np.where(fits, exact, 0).astype(np.int64).astype(to.numpy)

    expected = list(map(converted, targets))
    assert_matches(model, [{"x": x}], expected=expected, tolerance=0)


@pytest.mark.parametrize("to", SMALL_FLOATS, ids=str)
def test_small_floats_round_and_overflow(to):
    every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    check_by_reference(
        f"""(float[N] x) => (y, z) {{
            y = Cast<to={to.value}>(x)
            z = Cast<to={to.value}, saturate=0>(x)
        }}""",
        x=every_half.astype(np.float32),
    )


@pytest.mark.parametrize("mode", ["up", "down", "nearest"])
def test_powers_of_two(mode):
    check_by_reference(
        f'(float[N] x) => (y) {{ y = Cast<to=24, round_mode="{mode}">(x) }}',
        x=np.float32([0, 1e-44, 0.124, 1, 1.01, 1.49, 1.5, 3e38, NAN]),
    )


def test_powers_of_two_out_of_range():
    text = (
        "(float[3] x) => (y, z) { y = Cast<to=24>(x) z = Cast<to=24, saturate=0>(x) }"
    )
    expected = np.uint8([[0, 254, 254], [255] * 3]).view(ml_dtypes.float8_e8m0fnu)
    feed = {"x": [0, 3e38, INF]}
    check(Case("", text, 25, inputs=feed, expected=list(expected), tolerance=0))


def test_bits_of_4_bit_types():
    check_by_reference(
        """(uint4[16] x) => (f, i, u) {
            f = BitCast<to=23>(x)
            i = BitCast<to=22>(f)
            u = BitCast<to=21>(i)
        }""",
        x=np.arange(16).astype(ml_dtypes.uint4),
    )


def test_integers_and_strings():
    text = """(uint64[2] u, bool[2] b) => (s, t, v) {
        s = Cast<to=8>(u)
        t = Cast<to=8>(b)
        v = Cast<to=13>(s)
    }"""
    check(Case("", text, inputs={"u": [2**64 - 1, 0]}))


def test_bit_cast_needs_equal_widths():
    with pytest.raises(InvalidModelError, match="cannot be read as int64"):
        source_of(parse("(float[2] x) => (y) { y = BitCast<to=7>(x) }", 26))


@pytest.mark.parametrize(("name", "number"), [("float16", 10), ("double", 11)])
@pytest.mark.parametrize("use", ["Add(other, w)", "MatMul(other, w)", "Neg(other)"])
def test_positions_keep_the_float_type_that_they_are_cast_to(name, number, use):
    text = f"""(float[N] x, {name}[N] w) => (y, z) {{
        n = Size(x) zero = Constant<value_int=0>() one = Constant<value_int=1>()
        steps = Range(zero, n, one) floats = Cast<to=1>(steps) z = Add(floats, x)
        other = Cast<to={number}>(floats) y = {use}
    }}"""
    check(Case("", text))
