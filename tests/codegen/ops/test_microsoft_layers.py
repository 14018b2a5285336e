import numpy as np
import torch
import torch.nn.functional as F

from tests.harness import Case, assert_matches, check, each

X = "float[B,S,12] x"
NORM = {"gamma": (12,), "beta": (12,), "bias": (12,)}
IMAGE = "float[N,5,5,4] x"


def case(name, signature, node, **rest):
    """One node of the domain, all of whose named outputs are compared."""
    outputs, call = node.split(" = ", 1)
    named = outputs.replace('"", ', "")
    text = f"({signature}) => ({named}) {{ {outputs} = com.microsoft.{call} }}"
    return Case(name, text, **rest)


def in_torch(function):
    """Expected values for an operator that onnxruntime has only on GPUs."""
    return lambda *arrays: [y.numpy() for y in function(*map(torch.tensor, arrays))]


def skip_group_norm(x, gamma, beta, skip):
    total = x + skip[:, None, None]
    normed = F.group_norm(total.movedim(3, 1), 2, gamma, beta)
    return F.silu(normed).movedim(1, 3), total


@each(
    case(
        "embed",
        "int32[2,3] ids, int32[2,3] segments, int32[2,3] mask",
        """y, lengths = EmbedLayerNormalization(
            ids, segments, words, positions, kinds, gamma, beta, mask
        )""",
        weights={"words": (7, 12), "positions": (5, 12), "kinds": (2, 12), **NORM},
        inputs={
            "ids": [[6, 0, 2], [1, 1, 3]],
            "segments": [[0, 0, 1], [1, 0, 1]],
            "mask": [[1, 1, 1], [1, 0, 0]],
        },
    ),
    case(
        "skip_norm",
        f"{X}, float[B,S,12] skip",
        'y, "", "", total = SkipLayerNormalization(x, skip, gamma, beta, bias)',
        weights=NORM,
    ),
    case(
        "fused_conv",
        "float[N,2,5,5] x, float[N,3,5,5] z",
        """y = FusedConv<pads=[1,1,1,1], activation="Clip", activation_params=[0.0, 6.0]>(
            x, w, b, z
        )""",
        weights={"w": (3, 2, 3, 3), "b": (3,)},
    ),
    case("inverse", "float[N,2,2] x", "y = Inverse(x)", tolerance=1e-4),
    case("distances", "float[N,3] a, float[M,3] b", "y = CDist(a, b)"),
)
def test_layers(case, snapshot):
    check(case, snapshot)


@each(
    case("gelu", X, "y = Gelu(x)"),
    case("bias_gelu", X, "y = BiasGelu(x, bias)", weights=NORM),
    case("fast_gelu", X, "y = FastGelu(x, bias)", weights=NORM),
    case("quick_gelu", X, "y = QuickGelu(x)"),
    case("silu", X, "y = QuickGelu<alpha=1.0>(x)"),
    case(
        "skip_norm_statistics",
        f"{X}, float[S,12] skip",
        "y, mean, inverse = SkipLayerNormalization(x, skip, gamma)",
        weights=NORM,
    ),
    case(
        "skip_rms_norm",
        f"{X}, float[B,S,12] skip",
        "y, mean, inverse, total = SkipSimplifiedLayerNormalization(x, skip, gamma, bias)",
        weights=NORM,
    ),
    Case(
        "rms_norm",
        """(float[B,3,4] x) => (y, inverse) {
            y, inverse = SimplifiedLayerNormalization<axis=1, epsilon=0.1>(x, gamma)
        }""",
        weights={"gamma": (3, 4)},
    ),
    case(
        "embed_without_mask",
        "int32[2,2] ids, int32[1,2] at",
        'y, lengths, total = EmbedLayerNormalization(ids, "", w, w, "", gamma, beta, "", at)',
        weights={"w": (7, 12), **NORM},
        inputs={"ids": [[6, 0], [1, 3]], "at": [[4, 2]]},
    ),
    case(
        "fused_gemm",
        "float[N,4] x",
        """y = FusedGemm<
            transB=1, alpha=2.0, activation="HardSigmoid", activation_alpha=0.1, activation_beta=0.4
        >(x, w, bias)""",
        weights={"w": (12, 4), **NORM},
    ),
    case(
        "fused_matmul_weight",
        X,
        "y = FusedMatMul<transB=1, alpha=0.5>(x, w)",
        weights={"w": (3, 12)},
    ),
    case(
        "fused_matmul_batches",
        "float[4,2,3,5] a, float[4,2,3,6] b",
        "y = FusedMatMul<transA=1, transBatchA=1, transBatchB=1>(a, b)",
    ),
    case(
        "grid_sample",
        f"{IMAGE}, float[N,2,3,2] grid",
        'y = GridSample<padding_mode="border">(x, grid)',
    ),
    case("trilu", X, "y = Trilu<upper=0>(x)"),
    case("expand_dims", X, "y = ExpandDims(x, axis)", weights={"axis": np.int32(-2)}),
    case(
        "skip_group_norm",
        f"{IMAGE}, float[4] gamma, float[4] beta, float[N,4] skip",
        "y, total = SkipGroupNorm<groups=2, activation=1>(x, gamma, beta, skip)",
        expected=in_torch(skip_group_norm),
    ),
    case(
        "nhwc_conv",
        f"{IMAGE}, float[3,2,1,4] w",
        "y = NhwcConv(x, w)",
        expected=in_torch(
            lambda x, w: [F.conv2d(x.movedim(3, 1), w.movedim(3, 1)).movedim(1, 3)]
        ),
    ),
    case(
        "bias_split_gelu",
        f"{X}, float[12] b",
        "y = BiasSplitGelu(x, b)",
        expected=in_torch(lambda x, b: [(x + b)[..., :6] * F.gelu((x + b)[..., 6:])]),
    ),
    case(
        "bias_add",
        f"{X}, float[12] b",
        "y = BiasAdd(x, b, x)",
        expected=lambda x, b: [x + b + x],
    ),
    case(
        "gemm_fast_gelu",
        f"{X}, float[12,3] w",
        "y = GemmFastGelu(x, w)",
        expected=in_torch(lambda x, w: [F.gelu(x @ w, approximate="tanh")]),
    ),
)
def test_values(case):
    check(case)


def test_fused_nodes_rejoin_the_modules_of_their_neighbours():
    fused = case(
        "",
        X,
        """y = Attention<num_heads=2>(x, qkv, qkv_bias)
        projected = MatMul(y, w)
        out = com.microsoft.SkipLayerNormalization(projected, x, gamma, beta, bias)""",
        weights={"qkv": (12, 36), "qkv_bias": (36,), "w": (12, 12), **NORM},
    ).proto()
    fused.graph.output[0].name = "out"
    fused.graph.node[1].name = "/attention/dense/MatMul"
    module = assert_matches(fused, tolerance=1e-4)
    assert [name for name, _ in module.named_children()] == ["attention"]
    assert module.attention.dense.bias is not None
