import numpy as np
import pytest

from tests.harness import Case, check, each

ASYMMETRIC = 'coordinate_transformation_mode="asymmetric"'


def scaled(name, attributes, scales, x="float[N,2,H,W]", **options):
    text = f'({x} x) => (y) {{ y = Resize<{attributes}>(x, "", scales) }}'
    return Case(name, text, weights={"scales": np.float32(scales)}, **options)


def like_another(name, attributes):
    text = f"""(float[N,2,H,W] x, float[A,B] other) => (y) {{
        head = Shape<end=2>(x)
        tail = Shape(other)
        sizes = Concat<axis=0>(head, tail)
        y = Resize<{attributes}>(x, "", "", sizes)
    }}"""
    return Case(name, text, sizes=[{"A": 7, "B": 3}, {"A": 1, "B": 12}])


@each(
    scaled("nearest", f'{ASYMMETRIC}, nearest_mode="floor"', [1, 1, 2, 2]),
    scaled("channels_last", 'mode="linear"', [1, 2, 3, 1], "float[N,H,W,2]"),
    scaled("asymmetric", f'{ASYMMETRIC}, mode="linear"', [1, 1, 1.5, 2]),
    like_another("cubic_sizes", 'mode="cubic"'),
    like_another("nearest_sizes", f'{ASYMMETRIC}, nearest_mode="floor"'),
    like_another(
        "pytorch_half_pixel",
        'mode="linear", coordinate_transformation_mode="pytorch_half_pixel"',
    ),
    Case(
        "upsample",
        "(float[1,2,3,4] x) => (y) { y = Upsample<scales=[1.0,1.0,3.0,2.0]>(x) }",
        opset=7,
    ),
)
def test_resize(case, snapshot):
    check(case, snapshot)


@each(
    scaled("same_size_is_a_copy", 'mode="linear"', [1, 1, 1.1, 1.1]),
    scaled(
        "float32_size", "axes=[-1]", [0.7], "float[2,L]", sizes=[{"L": 10}, {"L": 90}]
    ),
    scaled("integers", f'{ASYMMETRIC}, nearest_mode="floor"', [1, 2], "int32[2,L]"),
    scaled(
        "symmetric_in_double",
        'nearest_mode="floor", coordinate_transformation_mode="half_pixel_symmetric"',
        [1, 0.6],
        "float[2,5]",
    ),
    scaled(
        "antialias_leaves_an_equal_axis",
        'mode="cubic", antialias=1',
        [1, 1, 0.4, 1.1],
        "float[1,2,9,3]",
    ),
)
def test_unusual_resizes(case):
    check(case)


@pytest.mark.parametrize(
    "rounding", ["floor", "round_prefer_floor", "round_prefer_ceil"]
)
def test_rounding_errors_decide_ties(rounding):
    text = f"""(float[L] x, float[M] other) => (y) {{
        sizes = Shape(other)
        y = Resize<{ASYMMETRIC}, nearest_mode="{rounding}">(x, "", "", sizes)
    }}"""
    sizes = [{"L": old, "M": new} for old in (7, 9, 14, 26) for new in range(2, 50, 2)]
    check(Case(rounding, text, sizes=sizes))
