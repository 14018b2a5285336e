import numpy as np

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
    Case(
        "rounding_errors_decide_ties",
        f"""(float[1,1,L] x, float[M] other) => (y) <int64[2] head = {{1, 1}}> {{
            tail = Shape(other)
            sizes = Concat<axis=0>(head, tail)
            y = Resize<{ASYMMETRIC}, nearest_mode="floor">(x, "", "", sizes)
        }}""",
        sizes=[
            {"L": old, "M": new} for old in range(2, 60, 4) for new in range(2, 90, 4)
        ],
    ),
)
def test_unusual_resizes(case):
    check(case)
