import numpy as np

from tests.harness import check
from tests.ir.passes.fusing import assert_leaves, formula, leaves, scoped

IMAGE = "float[N,2,5,W] x"
LINEAR = "p = MatMul(x, w) y = Add(b, p)"
CONV = "p = Conv(x, w) y = Add(p, b)"


def linear(name, body=LINEAR, bias=(5,), **options):
    return formula(name, body, weights={"w": (4, 5), "b": bias}, **options)


def conv(name, body=CONV, bias=(1, 3, 1, 1), **options):
    return formula(name, body, IMAGE, weights={"w": (3, 2, 2, 2), "b": bias}, **options)


def padded(name, pads, fill=0, mode="constant"):
    body = f'p = Pad<mode="{mode}">(x, pads, fill) y = Conv<pads=[1,0,0,0]>(p, w)'
    return conv(name, body, constants={"pads": pads, "fill": fill})


@leaves(
    (linear("bias"), "Linear"),
    (linear("bias_with_leading_ones", bias=(1, 1, 5)), "Linear"),
    (linear("bias_adds_axis", bias=(1, 1, 1, 5)), "Linear Add"),
    (linear("bias_per_row", bias=(3, 1)), "Linear Add"),
    (linear("product_is_output", outputs="y, p"), "Linear Add"),
    (scoped(linear("bias_of_another_module"), p="m/dense"), "Linear Add"),
    (
        linear(
            "gemm_between_reshapes",
            "f = Reshape(x, rows) g = Gemm(f, w, b) y = Reshape(g, back)",
            constants={"rows": [-1, 4], "back": [-1, 3, 5]},
        ),
        "Linear",
    ),
    (
        linear(
            "gemm_regrouped",
            "f = Reshape(x, rows) g = Gemm(f, w, b) y = Reshape(g, back)",
            constants={"rows": [-1, 4], "back": [-1, 15]},
        ),
        "Reshape Linear Reshape",
    ),
    (
        formula(
            "transposed_weight",
            't = Transpose("fc.weight") y = MatMul(x, t)',
            weights={"fc.weight": (5, 4)},
        ),
        "Linear",
    ),
    (conv("conv_bias"), "Conv"),
    (conv("bias_per_row_of_image", bias=(4, 1)), "Conv Add"),
    (
        formula(
            "paddle_bias",
            'p = ConvTranspose(x, w) b = Reshape("conv.b_0", shape) y = Add(p, b)',
            IMAGE,
            constants={"shape": [1, 3, 1, 1]},
            weights={"w": (2, 3, 2, 2), "conv.b_0": (3,)},
        ),
        "ConvTranspose",
    ),
    (
        formula(
            "rearranged_constant",
            "t = Transpose(w) y = Mul(x, t)",
            weights={"w": (4, 3)},
        ),
        "Mul",
    ),
    (
        formula(
            "rearranged_kernel",
            'w = Transpose<perm=[3,2,0,1]>("conv.weight") y = Conv(x, w)',
            IMAGE,
            weights={"conv.weight": (2, 2, 2, 3)},
        ),
        "Conv",
    ),
    (padded("zeros", [0, 0, 1, 1, 0, 0, 2, 1]), "Conv"),
    (padded("ones", [0, 0, 1, 1, 0, 0, 1, 1], fill=1), "Pad Conv"),
    (padded("reflected", [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect"), "Pad Conv"),
    (padded("cropped", [0, 0, -1, 1, 0, 0, 1, 1]), "Pad Conv"),
    (padded("batch", [1, 0, 1, 1, 0, 0, 1, 1]), "Pad Conv"),
    (
        formula(
            "conv1d_as_conv2d",
            """u = Unsqueeze(x, axis) c = Conv<strides=[1,2], pads=[0,1,0,1]>(u, w)
            s = Squeeze(c, axis) y = Add(s, b)""",
            constants={"axis": [2]},
            weights={"w": (5, 3, 1, 3), "b": (5, 1)},
        ),
        "Conv",
    ),
    (
        formula(
            "channels_last",
            """a = Transpose<perm=[0,3,1,2]>(x) c = Conv(a, w)
            d = Transpose<perm=[0,2,3,1]>(c) e = Mul(d, scale) r = Relu(e)
            f = Transpose<perm=[0,3,1,2]>(r) g = Conv(f, w2)
            h = Transpose<perm=[0,2,3,1]>(g) s = Add(h, r) y = Concat<axis=-1>(s, r)""",
            "float[N,3,5,2] x",
            weights={"w": (4, 2, 1, 1), "w2": (4, 4, 1, 1), "scale": (4,)},
        ),
        "Transpose Conv Mul Relu Conv Add Concat Transpose",
    ),
)
def test_layers(case, expected):
    assert_leaves(case, expected)


def test_rearranged_weight_stays_trainable():
    weights = {"w": (4, 3)}
    case = formula("", "t = Transpose(w) y = Mul(x, t)", weights=weights)
    assert [p.shape for p in check(case).parameters()] == [(3, 4)]


def test_checkpoint_weight_keeps_its_shape():
    weights = {"gate.weight": np.float32([1, 2, 3])}
    body = 'u = Unsqueeze("gate.weight", axis) y = Mul(x, u)'
    case = formula("", body, constants={"axis": [1]}, weights=weights)
    assert [p.shape for p in check(case).parameters()] == [(3,)]
