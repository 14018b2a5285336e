"""Files that onnxruntime has optimized for one kind of CPU."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from onnx_import.errors import InvalidModelError, OptionError
from tests.harness import assert_matches, parse, session, snapshot_of, source_of

HEADER = '<ir_version: 10, opset_import: ["": 17, "com.microsoft.nchwc": 1]> main '
NETWORK = """(float[N,3,H,W] x) => (y, z) {
    a = Conv<pads=[1,1,1,1]>(x, first, bias)
    b = Relu(a)
    c = MaxPool<kernel_shape=[2,2], strides=[2,2]>(b)
    d = Conv<group=32, pads=[1,1,1,1]>(c, depthwise)
    e = Conv<group=2>(d, grouped)
    f = Add(e, c)
    g = Sigmoid(f)
    h = Mul(f, g)
    means = GlobalAveragePool(h)
    gates = Conv(means, square)
    squashed = HardSigmoid(gates)
    i = Mul(h, squashed)
    j = Concat<axis=1>(i, c)
    k = Resize<mode="linear">(j, "", scales)
    l = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(k)
    m = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(l, "", scales)
    n = Conv(m, last)
    y = Transpose<perm=[0,2,3,1]>(n)
    o = Softmax<axis=1>(h)
    p = Conv(o, square)
    z = GlobalMaxPool(p)
}"""
WEIGHTS = {
    "first": (32, 3, 3, 3),
    "bias": (32,),
    "depthwise": (32, 1, 3, 3),
    "grouped": (32, 16, 1, 1),
    "square": (32, 32, 1, 1),
    "last": (10, 64, 3, 3),
    "scales": np.float32([1, 1, 2, 2]),
}


def optimized(model, folder):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    options.log_severity_level = 4
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(options.optimized_model_filepath)


def like(original):
    return lambda x: session(original).run(None, {"x": x})


def test_what_onnxruntime_writes_on_this_cpu(tmp_path):
    one_filter = parse(
        "(float[1,1,4,4] x) => (y) { y = Conv(x, w) }", 17, {"w": (1,) * 4}
    )
    block = optimized(one_filter, tmp_path).graph.initializer[0].dims[0]
    if block == 1:
        pytest.skip("onnxruntime has no blocked layout for this CPU")
    original = parse(NETWORK, 17, WEIGHTS)
    model = optimized(original, tmp_path)
    kinds = {n.op_type for n in model.graph.node if n.domain == "com.microsoft.nchwc"}
    assert {"Conv", "MaxPool", "ReorderInput", "ReorderOutput", "Upsample"} <= kinds
    feeds = [{"x": torch.randn(n, 3, 6, 4 * n).numpy() / 9} for n in (1, 2)]
    module = assert_matches(
        model, feeds, expected=like(original), tolerance=1e-4, nchwc_block=block
    )
    assert "movedim" not in source_of(model, nchwc_block=block)
    sum(y.sum() for y in module(torch.from_numpy(feeds[0]["x"]))).backward()
    assert all(parameter.grad is not None for parameter in module.parameters())


def blocked_conv(block, filters=32, between="Relu(b)"):
    """A convolution, as onnxruntime stores it for `block` and as it was."""
    weight = np.random.default_rng(0).standard_normal((filters, 32, 3, 2), np.float32)
    blocks = weight.reshape(filters // block, block, 32 // block, block, 3, 2)
    stored = blocks.transpose(0, 2, 4, 5, 3, 1).reshape(weight.shape)
    text = f"""{HEADER}(float[N,32,4,4] x) => (y) {{
        a = com.microsoft.nchwc.ReorderInput(x)
        b = com.microsoft.nchwc.Conv(a, w)
        c = {between}
        y = com.microsoft.nchwc.ReorderOutput<channels={filters}>(c)
    }}"""
    plain = f"(float[N,32,4,4] x) => (y) {{ b = Conv(x, w) y = {between} }}"
    return parse(text, weights={"w": stored}), parse(plain, weights={"w": weight})


@pytest.mark.parametrize("block", [8, 16])
def test_either_block_on_any_cpu(block, snapshot):
    model, original = blocked_conv(block)
    assert_matches(model, expected=like(original), nchwc_block=block)
    assert snapshot_of(model, nchwc_block=block) == snapshot


def test_a_node_that_minds_the_order_sees_the_blocks(snapshot):
    model, _ = blocked_conv(8, between="Softmax<axis=3>(b)")
    _, convolution = blocked_conv(8, between="Identity(b)")

    def expected(x):
        y = torch.from_numpy(like(convolution)(x)[0])
        stored = y.reshape(-1, 4, 8, 2, 3).permute(0, 1, 3, 4, 2)
        mixed = stored.reshape(y.shape).softmax(3).reshape(stored.shape)
        return [mixed.permute(0, 1, 4, 2, 3).reshape(y.shape).numpy()]

    assert_matches(model, expected=expected, nchwc_block=8)
    assert snapshot_of(model, nchwc_block=8) == snapshot


def test_the_block_is_asked_for_unless_only_one_fits():
    with pytest.raises(OptionError, match="--nchwc-block 16"):
        source_of(blocked_conv(8)[0])
    model, original = blocked_conv(8, filters=24)
    assert_matches(model, expected=like(original))
    with pytest.raises(InvalidModelError, match="blocks of 16"):
        source_of(model, nchwc_block=16)
