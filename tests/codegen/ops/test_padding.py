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


def strings(name, mode, expected):
    text = f'(string[3] x) => (y) {{ y = Pad<mode="{mode}">(x, pads) }}'
    return Case(
        name,
        text,
        weights={"pads": np.array([-1, 2])},
        inputs={"x": ["a", "b", "c"]},
        expected=[np.array(expected, object)],
    )


@each(
    Case(
        "crop_into_padding",
        "(int32[3] x) => (y) { y = Pad(x, pads, v) }",
        weights={"pads": np.array([-4, 2]), "v": np.int32(-1)},
        expected=[np.int32([-1])],
    ),
    case("huge_value", "Pad(x, pads, v)", [1, 1], "int64[2]", v=np.int64(2**53 + 1)),
    case("unsigned", "Pad(x, pads, v)", [1, 1], "uint32[2]", v=np.uint32(7)),
    case("truth", "Pad(x, pads, v)", [1, 1], "bool[2]", v=np.True_),
    case("wrap_twice", 'Pad<mode="wrap">(x, pads)', [0, 0, 9, 0, 0, 0, 0, 0]),
    strings("strings", "constant", ["b", "c", "", ""]),
    strings("strings_wrapped", "wrap", ["b", "c", "b", "c"]),
)
def test_unusual_pads(case):
    check(case)
