import numpy as np

from tests.harness import Case, check, each
from tests.quantized import at_run_time, codes, scales

STATIC = {
    "xs": scales(),
    "xz": np.uint8(121),
    "ws": scales(4),
    "wz": np.zeros(4, np.int8),
    "ys": np.float32(0.07),
    "yz": np.uint8(99),
}
CASES = [
    Case(
        "matmul",
        "(uint8[2,3,7] x) => (y) { y = MatMulInteger(x, w, xz, wz) }",
        weights={"w": codes("uint8", 7, 4), "xz": np.uint8(9), "wz": codes("uint8", 4)},
        inputs={"x": codes("uint8", 2, 3, 7)},
    ),
    Case(
        "conv",
        "(uint8[N,2,5,5] x) => (y) { y = ConvInteger<pads=[1,0,0,2]>(x, w, xz, xz) }",
        weights={"w": codes("uint8", 4, 2, 2, 2), "xz": np.uint8(9)},
    ),
    Case(
        "static_linear",
        "(uint8[9,7] x) => (y) { y = QLinearMatMul(x, xs, xz, w, ws, wz, ys, yz) }",
        weights={"w": codes("int8", 7, 4), **STATIC},
        inputs={"x": codes("uint8", 9, 7)},
    ),
    Case(
        "static_conv",
        """(uint8[2,4,7,7] x) => (y) {
            y = QLinearConv<group=2, strides=[2,1], pads=[0,1,1,1]>(
                x, xs, xz, w, ws, wz, ys, yz, b)
        }""",
        weights={"w": codes("int8", 4, 2, 3, 3), "b": codes("int32", 4), **STATIC},
        inputs={"x": codes("uint8", 2, 4, 7, 7)},
    ),
    Case(
        "dynamic_linear",
        """(float[N,7] x) => (y) {
            q, s, z = DynamicQuantizeLinear(x)
            factor = Mul(s, ws)
            sums = MatMulInteger(q, w, z, wz)
            real = Cast<to=1>(sums)
            product = Mul(real, factor)
            y = Add(b, product)
        }""",
        weights={
            "w": codes("uint8", 7, 4),
            "ws": scales(4),
            "wz": codes("uint8", 4),
            "b": (4,),
        },
    ),
]


@each(*CASES)
def test_integer(case, snapshot):
    check(case, snapshot)


@each(*CASES)
def test_run_time_parameters(case):
    check(at_run_time(case))


def test_sums_beyond_float32_are_exact():
    text = """(uint8[1,999] x) => (y, z) {
        y = MatMulInteger(x, w)
        z = com.microsoft.QGemm(x, one, zero, w, one, zero, b, one, zero)
    }"""
    weights = {"w": np.full((999, 1), 255, np.uint8), "one": np.float32(1)}
    weights |= {"zero": np.uint8(0), "b": np.int32([7 - 999 * 255**2])}
    check(Case("", text, weights=weights, inputs={"x": np.full((1, 999), 255)}))


def test_zero_points_per_row():
    text = "(int8[3,3] a, int8[3,3] b, int8[3] z) => (y) { y = MatMulInteger(a, b, z) }"
    check(Case("", text, expected=lambda a, b, z: [(a - z[:, None]) @ np.int32(b)]))
