"""Sizes stay Python numbers on their way through floats."""

import numpy as np
import pytest
import torch

import onnx_import
from tests.harness import check, each, source_of
from tests.ir.passes.fusing import formula, kinds

SIZES = [{"H": h, "W": w} for h, w in [(1, 9), (2, 3), (7, 10), (10, 30), (21, 4)]]


def on_sizes(name, body, **constants):
    """`hw` is the shape as floats, and `h` and `w` are its elements."""
    body = f"""shape = Shape(x) hw = Cast<to=1>(shape)
        first = Constant<value_int=0>() last = Constant<value_int=1>()
        h = Gather(hw, first) w = Gather(hw, last) {body}"""
    return formula(name, body, "float[H,W] x", constants=constants, sizes=SIZES)


FILL = "n = Cast<to=7>(f) y = ConstantOfShape(n)"


@each(
    on_sizes("floor", f"a = Mul(hw, k) f = Floor(a) {FILL}", k=1.5),
    on_sizes("ceil", f"a = Div(hw, k) f = Ceil(a) {FILL}", k=3.0),
    on_sizes(
        "truncated_below_zero",
        """a = Sub(hw, k) b = Div(a, three) c = Cast<to=7>(b) d = Mul(c, c)
        y = ConstantOfShape(d)""",
        k=8.0,
        three=3.0,
    ),
    on_sizes(
        "same_padding",
        f"""a = Div(hw, k) b = Ceil(a) c = Mul(b, k) d = Sub(c, hw) e = Sub(d, one)
        f = Clip(e, zero) {FILL}""",
        k=4.0,
        one=1.0,
        zero=0.0,
    ),
)
def test_exact_float_arithmetic_leaves_no_tensor(case):
    assert kinds(case) == ["Full"]
    check(case)


@each(
    on_sizes("inexact_factor", f"f = Mul(hw, k) {FILL}", k=0.7),
    on_sizes("large_factor", f"a = Mul(hw, k) f = Div(a, d) {FILL}", k=441.0, d=160.0),
    on_sizes("rounded_quotient", f"a = Div(hw, k) f = Mul(a, k) {FILL}", k=41.0),
)
def test_inexact_float_arithmetic_stays_in_float32(case):
    assert "Mul" in kinds(case)
    check(case)


def test_range_over_a_scaled_size():
    body = "a = Mul(h, half) b = Ceil(a) y = Range(zero, b, one)"
    case = on_sizes("range", body, half=0.5, zero=0.0, one=1.0)
    assert kinds(case) == ["Range", "Cast"]
    check(case)


@each(
    on_sizes(
        "numbers",
        """area = Mul(h, w) a = Div(x, area) root = Sqrt(w) scale = Div(one, root)
        b = Mul(scale, a) ratio = Div(h, w) y = Sub(b, ratio)""",
        one=1.0,
    )
)
def test_floats_from_sizes(case, snapshot):
    module = check(case, snapshot)
    assert module.to("meta")(torch.ones(2, 3, device="meta")).is_meta


@each(
    on_sizes(
        "bounds",
        "c = Clip(x, zero, w) less = Sub(h, two) y = Mul(c, less)",
        zero=0.0,
        two=2.0,
    )
)
def test_sizes_as_bounds_and_signed_operands(case):
    assert kinds(case) == ["Clip", "Mul"]
    check(case)


FLOOR_ENDINGS = {
    "torchscript": """flip = Xor(below, negative) even = Equal(rest, zero) odd = Not(even)
        high = And(flip, odd) less = Sub(q, one) y = Where(high, less, q)""",
    "dynamo": """flip = Equal(below, positive) odd = Cast<to=9>(rest)
        high = And(flip, odd) step = Cast<to=7>(high) y = Sub(q, step)""",
}


def floor_division(exporter, divisor):
    body = f"""q = Div(x, d) rest = Mod(x, d) below = Less(x, zero)
        negative = Less(d, zero) positive = Greater(d, zero) {FLOOR_ENDINGS[exporter]}"""
    constants = {"dtype": "int64", "d": divisor, "zero": 0, "one": 1}
    name, inputs = f"{exporter}_by_{divisor}", {"x": range(-7, 8)}
    return formula(name, body, "int64[N] x", constants=constants, inputs=inputs)


@each(*(floor_division(name, by) for name in FLOOR_ENDINGS for by in (3, -3)))
def test_floor_division(case):
    assert (kinds(case) == ["FloorDiv"]) == case.name.endswith("by_3")
    check(case)


def test_positions_stay_exact_through_clip_tile_split_and_einsum():
    body = """p = Range(zero, w, one) c = Clip(p, one) t = Tile(c, twice)
        a, b = Split<num_outputs=2>(t) e = Einsum<equation="i,i->i">(a, b)
        s = Sin(e) y = Add(x, s)"""
    case = on_sizes("positions", body, zero=0.0, one=1.0, twice=[2])
    module = check(case).bfloat16()
    wanted = torch.arange(600.0).clamp(min=1).square().sin()
    result = module(torch.zeros(1, 600, dtype=torch.bfloat16))
    torch.testing.assert_close(result[0], wanted.bfloat16())


@pytest.mark.parametrize(
    "body",
    [
        "s = Shape(x) f = ConstantOfShape<value=float[1] {-1e9}>(s) y = Concat<axis=0>(x, f)",
        "y = Clip(x, low)",
    ],
)
def test_large_fills_fit_half_precision(body):
    module = check(formula("fill", body, constants={"low": -1e9})).half()
    assert module(torch.ones(2, 3, 4).half()).isfinite().all()


def test_a_computed_size_can_be_exported():
    body = "s = ReduceSum(x) y = ConstantOfShape(s)"
    model = formula("computed", body, "int64[2] x").proto()
    assert "int(" not in source_of(model)
    sizes = torch.from_numpy(np.array([2, 3]))
    exported = torch.export.export(onnx_import.load(model), (sizes,)).module()
    assert exported(sizes + 1).shape == (7,)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_float32_island_in_a_half_model_survives_a_change_of_dtype(dtype):
    body = """h = MatMul(x, w) wide = Cast<to=1>(h)
        n = LayerNormalization(wide, scale, bias) y = Cast<to=10>(n)"""
    weights = {"w": np.eye(12, dtype=np.float16), "scale": (12,), "bias": (12,)}
    case = formula("island", body, "float16[N,12] x", weights=weights, tolerance=1e-2)
    module, x = check(case), torch.arange(12.0)[None].half()
    wanted = module(x).to(dtype)
    torch.testing.assert_close(module.to(dtype)(x.to(dtype)), wanted, atol=0.05, rtol=0)


@pytest.mark.parametrize("offset", [1, 9])
def test_a_truncated_size_stays_dynamic_and_factored(offset):
    body = """shape = Shape(x) a = Sub(shape, offset) b = Div(a, four) c = Add(b, two)
        h, w = Split<num_outputs=2>(c) area = Mul(h, w) y = ConstantOfShape(area)"""
    constants = {"offset": [offset], "four": [4], "two": [2]}
    sizes = [{"H": 0, "W": 3}, *SIZES]
    case = formula("area", body, "float[H,W] x", constants=constants, sizes=sizes)
    module, auto = check(case), torch.export.Dim.AUTO
    assert "+ 2) * (" in source_of(case.proto())
    example, other = torch.ones(20, 30), torch.ones(41, 19)
    exported = torch.export.export(module, (example,), dynamic_shapes=[[auto, auto]])
    assert exported.module()(other).shape == module(other).shape
