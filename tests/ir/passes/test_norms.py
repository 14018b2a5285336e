import io

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from tests.harness import assert_matches, check, each
from tests.ir.passes.fusing import assert_leaves, assert_not_fused, formula, leaves

NUMBERS = {
    "two": 2,
    "eps": 1e-3,
    "zero": 0,
    "quarter": 0.25,
    "axes": [-1],
    "other": [1],
}
CENTRED = "m = ReduceMean(x, axes) d = Sub(x, m) "
VARIANCE = CENTRED + "p = Pow(d, two) v = ReduceMean(p, axes) e = Add(v, eps) "
LAYER = VARIANCE + "s = Sqrt(e) n = Div(d, s) a = Mul(n, w) y = Add(a, b)"
RMS = """p = Mul(x, x) v = ReduceMean(p, axes) e = Add(v, eps) s = Sqrt(e)
    r = Reciprocal(s) n = Mul(x, r) y = Mul(w, n)"""
FLAX = """t = ReduceSum<keepdims=0>(x, axes) m = Mul(t, quarter)
    p = Mul(x, x) u = ReduceSum<keepdims=0>(p, axes) q = Mul(u, quarter)
    mm = Mul(m, m) dv = Sub(q, mm) v = Max(zero, dv)
    mean = Unsqueeze(m, axes) var = Unsqueeze(v, axes)
    e = Add(var, eps) s = Sqrt(e) r = Reciprocal(s) g = Mul(r, w)
    d = Sub(x, mean) a = Mul(d, g) y = Add(a, b)"""
KERAS = """s = Sqrt(e) r = Reciprocal(s) g = Mul(r, w) a = Mul(x, g) c = Mul(m, g)
    o = Sub(b, c) y = Add(a, o)"""
GROUPS = """g = Reshape(x, grouped) i = InstanceNormalization(g, ones, zeros)
    size = Shape(x) n = Reshape(i, size) a = Mul(n, w) y = Add(a, b)"""


def case(name, body, shape=(4,), changes=None, weights=None, **options):
    weights = {"w": shape, "b": shape} | (weights or {})
    constants = NUMBERS | (changes or {})
    return formula(name, body, constants=constants, weights=weights, **options)


def groups(name, scale):
    weights = {"ones": np.float32(scale), "zeros": np.zeros(2, np.float32)}
    changes = {"grouped": [0, 2, -1]}
    return case(name, GROUPS, (6, 1, 1), changes, weights, x="float[N,6,3,W] x")


@leaves(
    (case("layer", LAYER), "LayerNorm"),
    (case("leading_ones", LAYER, (1, 1, 4)), "LayerNorm"),
    (case("two_axes", LAYER, (3, 4), {"axes": [1, 2]}), "LayerNorm"),
    (case("smaller_scale", LAYER, (4,), {"axes": [1, 2]}), "LayerNorm Mul Add"),
    (case("larger_scale", LAYER, (3, 4)), "LayerNorm Mul Add"),
    (case("channels", LAYER, (3, 1), {"axes": [1]}), "Transpose LayerNorm Transpose"),
    (case("flax", FLAX), "LayerNorm"),
    (case("keras", VARIANCE + KERAS), "LayerNorm"),
    (case("rms", RMS), "RMSNorm"),
    (
        case(
            "rms_in_float32",
            "x = Cast<to=1>(h) " + RMS.replace("y = Mul(w, n)", "y = Cast<to=10>(n)"),
            x="float16[N,4] h",
            tolerance=2e-3,
        ),
        "RMSNorm",
    ),
    (groups("groups", [1, 1]), "GroupNorm"),
    (
        case(
            "one_group_per_channel",
            "n = InstanceNormalization(x, ones, zeros) a = Mul(n, w) y = Add(a, b)",
            (3, 1),
            weights={"ones": np.ones(3, np.float32), "zeros": np.zeros(3, np.float32)},
        ),
        "GroupNorm",
    ),
)
def test_fused(case, expected):
    assert_leaves(case, expected)


@each(
    case("fourth_power", LAYER, changes={"two": 4}),
    case("variance_of_other_axis", LAYER.replace("p, axes", "p, other")),
    case("variance_is_output", LAYER, outputs="y, v"),
    case(
        "epsilon_per_feature",
        LAYER.replace("v, eps", "v, f"),
        weights={"f": np.float32([1, 2, 3, 4])},
    ),
    case("sum_is_no_mean", FLAX, changes={"quarter": 0.2}),
    case(
        "other_axis_restored", FLAX.replace("m, axes", "m, other"), x="float[N,4,4] x"
    ),
    groups("scaled_groups", [1, 2]),
)
def test_near_miss(case):
    assert_not_fused(case, "LayerNorm", "GroupNorm")


def test_weights_land_in_the_layer():
    module = check(case("layer", LAYER, (1, 4)))
    assert [tuple(p.shape) for p in module.parameters()] == [(4,), (4,)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("norm", [nn.GroupNorm(12, 12), nn.InstanceNorm1d(12)], ids=str)
def test_a_norm_by_channel_has_just_its_original_parameters(norm):
    original, file = nn.Sequential(nn.Conv1d(2, 12, 1), norm), io.BytesIO()
    for parameter in original.parameters():
        nn.init.normal_(parameter)
    torch.onnx.export(original, (torch.ones(2, 2, 5),), file, dynamo=False)
    module = assert_matches(onnx.load_from_string(file.getvalue()), tolerance=1e-4)
    assert [p.shape for p in module.parameters()] == [
        p.shape for p in original.parameters()
    ]
