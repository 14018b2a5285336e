import ml_dtypes
import numpy as np

from tests.harness import Case, check
from tests.ir.passes.fusing import assert_leaves, formula, leaves
from tests.quantized import codes, scales

PRODUCT = "t = Transpose<perm=[1,0]>(d) y = MatMul(x, t)"


@leaves(
    (
        formula(
            "weight_only_linear",
            "d = DequantizeLinear<axis=0>(w, s) " + PRODUCT,
            weights={"w": codes("int8", 5, 4), "s": scales(5)},
        ),
        "WeightOnlyLayer",
    ),
    (
        formula(
            "packed_linear",
            "d = DequantizeLinear<axis=1, block_size=2>(w, s) " + PRODUCT,
            weights={
                "w": (codes("int8", 5, 4) // 16).astype(ml_dtypes.int4),
                "s": scales(5, 2),
            },
        ),
        "PackedLinear",
    ),
    (
        formula(
            "whole_bias",
            """q, xs, xz = DynamicQuantizeLinear(x) s = Mul(xs, ws)
            c = ConvInteger(q, w, xz) d = Div(b, s) f = Floor(d) i = Cast<to=6>(f)
            r = Reshape(i, shape) a = Add(c, r) t = Cast<to=1>(a) y = Mul(t, s)""",
            "float[N,2,4,4] x",
            constants={"ws": 0.01, "shape": [1, -1, 1, 1]},
            weights={"w": codes("uint8", 9, 2, 2, 2), "b": (9,)},
        ),
        "DynamicLayer",
    ),
)
def test_layers(case, expected):
    assert_leaves(case, expected)


def test_a_round_trip_leaves_no_negative_zero():
    text = """(float[3] x) => (y) <float s = {0.1}, uint8 z = {128}> {
        q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z) y = Reciprocal(d)
    }"""
    check(Case("", text, inputs={"x": np.float32([-0.01, -0.0, 0.01])}))
