import numpy as np

from tests.harness import Case, check, each


def case(name, call, pads, x="float[N,2,H,5]", **weights):
    weights["pads"] = np.array(pads)
    return Case(name, f"({x} x) => (y) {{ y = {call} }}", weights=weights)


@each(
    case("zeros", "Pad(x, pads)", [0, 0, 1, -1, 0, 0, 0, 2]),
    case("value", "Pad(x, pads, v, a)", [1, 2], v=np.float32(1.5), a=np.array([-2])),
    case("reflect", 'Pad<mode="reflect">(x, pads)', [0, 0, 0, 2, 0, 0, 0, 1]),
    case("wrap_first_axis", 'Pad<mode="wrap">(x, pads)', [3, 0, 1, 0], "int64[N,2]"),
    Case(
        "by_sizes",
        """(float[N,L] x, float[M] other) => (y) <int64[3] zeros = {0, 0, 0}> {
            size = Shape(other)
            pads = Concat<axis=0>(zeros, size)
            y = Pad(x, pads)
        }""",
    ),
    Case(
        "run_time",
        "(float[N,3] x, int64[4] pads, float v) => (y) { y = Pad(x, pads, v) }",
        inputs={"pads": [1, 0, 2, -1]},
    ),
)
def test_pad(case, snapshot):
    check(case, snapshot)
