import numpy as np

from tests.harness import check
from tests.ir.passes.fusing import assert_leaves, formula, leaves

IMAGE = "float[N,12,5,4] x"
ONES, ZEROS = np.ones(12, np.float32), np.zeros(12, np.float32)


def scaled(name, scale=ONES, bias=ZEROS):
    body = """n = BatchNormalization(x, s, t, mean, variance)
        a = Unsqueeze(gamma, axes) b = Unsqueeze(beta, axes) m = Mul(n, a) y = Add(m, b)"""
    weights = {"s": scale, "t": bias, "mean": (12,), "variance": ONES * 2}
    weights |= {"gamma": (12,), "beta": (12,)}
    return formula(name, body, IMAGE, constants={"axes": [1, 2]}, weights=weights)


def pooled(name, pool, first="Neg", fill=0, pads=(1, 1, 1, 1), more=""):
    body = f"""a = {first}(x) p = Pad(a, pads, fill)
        y = {pool}<kernel_shape=[3,3], strides=[2,2]{more}>(p)"""
    constants = {"pads": [0, 0, *pads[:2], 0, 0, *pads[2:]], "fill": fill}
    return formula(name, body, IMAGE, constants=constants)


def shuffled(name, split, perm="0,2,1,3,4", back=(-1, 12, 5, 4)):
    body = f"a = Reshape(x, split) b = Transpose<perm=[{perm}]>(a) y = Reshape(b, back)"
    return formula(name, body, IMAGE, constants={"split": split, "back": list(back)})


@leaves(
    (scaled("caffe_scale"), "BatchNorm"),
    (scaled("norm_with_a_scale", scale=(12,)), "BatchNorm Mul Add"),
    (scaled("norm_with_a_bias", bias=(12,)), "BatchNorm Mul Add"),
    (pooled("average", "AveragePool"), "Neg AveragePool"),
    (pooled("average_of_ones", "AveragePool", fill=1), "Neg Pad AveragePool"),
    (pooled("ceil_mode", "AveragePool", more=", ceil_mode=1"), "Neg Pad AveragePool"),
    (pooled("uneven", "AveragePool", pads=(0, 0, 1, 1)), "Neg Pad AveragePool"),
    (pooled("maximum_after_relu", "MaxPool", "Relu"), "Relu MaxPool"),
    (pooled("maximum_of_negatives", "MaxPool"), "Neg Pad MaxPool"),
    (pooled("maximum_past_infinity", "MaxPool", fill="-inf"), "Neg MaxPool"),
    (shuffled("shuffle", [-1, 2, 6, 5, 4]), "ChannelShuffle"),
    (shuffled("flat_shuffle", [-1, 3, 4, 20], "0,2,1,3"), "ChannelShuffle"),
    (shuffled("rows_shuffled", [-1, 2, 30, 2, 2]), "Reshape Transpose Reshape"),
)
def test_idioms(case, expected):
    assert_leaves(case, expected)


def test_code(snapshot):
    check(shuffled("", [-1, 2, 6, 5, 4]), snapshot)
