"""The helpers for images behave like PyTorch's own functions."""

import numpy as np
import torch

import onnx_import
from tests.harness import parse

MODEL = """(float[N,2,H,W] x, float[3,4] boxes, int64[3] images) => (y, regions) {
    a = Conv<auto_pad="SAME_UPPER", strides=[2,2]>(x, w)
    b = Pad<mode="wrap">(a, pads)
    c = Resize<mode="cubic", antialias=1>(b, "", scales)
    d = AveragePool<kernel_shape=[2,2], dilations=[2,1], pads=[0,0,1,1]>(c)
    e = Resize<nearest_mode="ceil">(d, "", scales)
    f = MaxPool<kernel_shape=[3,3], strides=[2,2], auto_pad="SAME_LOWER">(e)
    y = DepthToSpace<blocksize=2>(f)
    regions = RoiAlign<sampling_ratio=2>(y, boxes, images)
}"""
WEIGHTS = {
    "w": (8, 2, 3, 3),
    "pads": np.array([0, 0, 2, 0, 0, 0, 0, 3]),
    "scales": np.float32([1, 1, 1.5, 0.75]),
}


def load():
    return onnx_import.load(parse(MODEL, weights=WEIGHTS))


def inputs(height, width, **options):
    torch.manual_seed(0)
    x, boxes = torch.randn(2, 2, height, width), torch.rand(3, 4) * 4
    images = torch.tensor([0, 1, 1], device=options.get("device"))
    return x.to(**options), boxes.to(**options), images


def test_gradients_reach_the_weights():
    module = load()
    module(*inputs(20, 21))[1].sum().backward()
    assert [bool(p.grad.any()) for p in module.parameters()] == [True]


def test_follows_dtype_and_device():
    for output in load().to(torch.bfloat16)(*inputs(20, 21, dtype=torch.bfloat16)):
        assert output.dtype is torch.bfloat16
    for output in load().to("meta")(*inputs(20, 21, device="meta")):
        assert output.is_meta


def test_compiles_in_one_graph():
    module = load()
    compiled = torch.compile(module, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(*inputs(20, 21)), module(*inputs(20, 21)))
