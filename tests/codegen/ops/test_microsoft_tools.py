"""Single operators that onnxruntime's quantizers and optimizers write."""

import math

import numpy as np

from tests.harness import Case, assert_trains, check, each, results_of
from tests.quantized import codes

TABLE = np.arange(32 * 2, dtype=np.float32).reshape(32, 2)


def bucket(ahead, bidirectional):
    """T5's, for 32 buckets and distances up to 40."""
    count = 16 if bidirectional else 32
    distance, exact = abs(ahead) if bidirectional else max(-ahead, 0), count // 2
    if distance >= exact:
        share = math.log(distance / exact) / math.log(40 / exact)
        distance = min(exact + int(share * exact), count - 1)
    return distance + count * (bidirectional and ahead > 0)


def position_bias(name, bidirectional):
    """onnxruntime has this operator only for GPUs."""
    text = f"""(float[S] x) => (y) {{
        length = Size(x)
        y = com.microsoft.RelativePositionBias<
            max_distance=40, is_bidirectional={int(bidirectional)}
        >(table, length, length)
    }}"""

    def expected(x):
        span = range(len(x))
        buckets = [
            [bucket(key - query, bidirectional) for key in span] for query in span
        ]
        return [TABLE.reshape(1, 2, 32)[:, :, buckets]]

    sizes = [{"S": 3}, {"S": 50}]
    return Case(name, text, weights={"table": TABLE}, sizes=sizes, expected=expected)


def max_pool(name, attributes, x="uint8[N,7,6,3]"):
    text = f"({x} x) => (y) {{ y = com.microsoft.NhwcMaxPool<{attributes}>(x) }}"
    return Case(name, text)


def embedding(name, dtype="uint8", segments=True, mask="mask"):
    shapes = {
        "word": (5, 8),
        "position": (6, 8),
        "segment": (2, 8),
        "g": (8,),
        "b": (8,),
    }
    weights = {}
    for index, (part, shape) in enumerate(shapes.items()):
        weights[part] = codes(dtype, *shape)
        weights[f"{part}_scale"] = np.float32(0.01 * (index + 1))
        weights[f"{part}_zero"] = np.array(index + 9, dtype)
    names = [x if segments or x != "segment" else None for x in shapes]
    tables, scales, zeros = (
        ", ".join(f"{x}{suffix}" if x else '""' for x in names)
        for suffix in ("", "_scale", "_zero")
    )
    kinds = "kinds" if segments else '""'
    text = f"""(int32[2,3] ids, int32[2,3] kinds, int32[2,3] mask) => (y, lengths) {{
        y, lengths = com.microsoft.QEmbedLayerNormalization<epsilon=1e-5>(
            ids, {kinds}, {tables}, {mask}, {scales}, {zeros}
        )
    }}"""
    ones = [[1, 1, 0], [1, 0, 0]]
    feed = {"ids": [[0, 4, 2], [3, 1, 1]], "kinds": ones, "mask": ones}
    return Case(name, text, weights=weights, inputs=[feed])


def gemm(name, output):
    text = f"""(uint8[M,6] x) => (y) <
        float scale = {{0.02}}, uint8 zero = {{120}}, float step = {{0.3}}
    > {{ y = com.microsoft.QGemm(x, scale, zero, w, scale, zero, "", {output}) }}"""
    return Case(name, text, weights={"w": codes("uint8", 6, 3)})


def mixed_norm(name, x, scale):
    text = f"({x}[N,8] x) => (y) {{ y = LayerNormalization<epsilon=0.001>(x, g, b) }}"
    weights = {"g": np.linspace(-1, 2, 8, dtype=scale), "b": np.ones(8, scale)}
    tolerance = 1e-5 if scale == "float32" else 2e-3
    return Case(name, text, opset=12, weights=weights, tolerance=tolerance)


def warping(name, shape, **settings):
    text = f"(float{shape} x) => (y) {{ y = com.microsoft.DynamicTimeWarping(x) }}"
    return Case(name, text, **settings)


@each(
    position_bias("position_bias", bidirectional=True),
    max_pool("max_pool", "kernel_shape=[2,2], strides=[2,2]"),
    embedding("embedding"),
    Case(
        "unfold",
        "(float[N,7] x) => (y) { y = com.microsoft.UnfoldTensor<size=3, step=2>(x) }",
    ),
    warping("warping", "[M,N]"),
)
def test_operators(case, snapshot):
    check(case, snapshot)


@each(
    position_bias("decoder_bias", bidirectional=False),
    max_pool("pads", "kernel_shape=[3,2], pads=[1,0,2,1]", "int8[N,7,6,3]"),
    max_pool("ceil", "kernel_shape=[2,2], strides=[2,3], ceil_mode=1, dilations=[2,1]"),
    max_pool("same", 'kernel_shape=[2,3], strides=[2,2], auto_pad="SAME_LOWER"'),
    max_pool("line", "kernel_shape=[3]", "int8[N,7,3]"),
    max_pool("volume", "kernel_shape=[2,2,2]", "uint8[N,3,4,5,2]"),
    embedding("signed", "int8"),
    embedding("no_segments_or_mask", segments=False, mask='""'),
    gemm("no_zero_point", "step"),
    gemm("no_scale", '"", zero'),
    mixed_norm("half_input", "float16", "float32"),
    mixed_norm("half_scale", "float", "float16"),
    Case(
        "unfold_first",
        "(int32[N,2] x) => (y) { y = com.microsoft.UnfoldTensor<size=2, dim=0>(x) }",
    ),
    warping("ties", "[1,5,7]", inputs={"x": codes("uint8", 1, 5, 7) % 2}),
)
def test_values(case):
    check(case)


@each(position_bias("position_bias", True), mixed_norm("norm", "float16", "float32"))
def test_weights_train(case):
    assert_trains(check(case), case)


def test_fused_conv_with_channels_last():
    """Only some CPUs have this kernel."""
    signature = "(float[N,5,5,2] x, float[N,5,5,3] z) => (y)"
    weights = {"w": (3, 2, 3, 3), "b": (3,)}
    apart = f"""{signature} {{
        first = Transpose<perm=[0,3,1,2]>(x)
        convolved = Conv<pads=[1,1,1,1]>(first, w, b)
        last = Transpose<perm=[0,2,3,1]>(convolved)
        total = Add(last, z)
        y = Relu(total)
    }}"""
    fused = f"""{signature} {{
        y = com.microsoft.NhwcFusedConv<pads=[1,1,1,1], activation="Relu">(x, w, b, z)
    }}"""
    expected = results_of(Case("", apart, weights=weights))
    check(Case("", fused, weights=weights, expected=expected))
