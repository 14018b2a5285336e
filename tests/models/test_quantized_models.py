"""What onnxruntime's quantizers make of a small network."""

import onnx
import pytest
import torch
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from tests.harness import assert_matches, make_feeds, parse, source_of
from tests.values import to_torch

NETWORK = """(float[N,3,8,8] x) => (float[N,5] y) {
    a = Conv<pads=[1,1,1,1]>(x, "stem.weight", "stem.bias")
    b = Relu(a)
    c = Conv<pads=[0,0,1,1]>(b, "conv.weight")
    d = Add(b, c)
    e = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d)
    f = GlobalAveragePool(e)
    g = Flatten(f)
    h = MatMul(g, "hidden.weight")
    i = Add(h, "hidden.bias")
    y = Gemm<transB=1>(i, "head.weight", "head.bias")
}"""
WEIGHTS = {
    **{"stem.weight": (32, 3, 3, 3), "stem.bias": (32,), "conv.weight": (32, 32, 2, 2)},
    **{"hidden.weight": (32, 8), "hidden.bias": (8,)},
    **{"head.weight": (5, 8), "head.bias": (5,)},
}
Format = quantization.QuantFormat


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.feeds = iter(make_feeds(model))

    def get_next(self):
        return next(self.feeds, None)


def static(format, **settings):
    def quantize(model, path):
        reader = Calibration(model)
        # A reduced range keeps onnxruntime's AVX2 kernels from saturating.
        quantization.quantize_static(
            model, path, reader, quant_format=format, reduce_range=True, **settings
        )

    return quantize


def dynamic(model, path):
    quantization.quantize_dynamic(
        model, path, weight_type=quantization.QuantType.QUInt8
    )


def four_bits(format):
    def quantize(model, path):
        quantizer = MatMulNBitsQuantizer(model, block_size=16, quant_format=format)
        quantizer.process()
        onnx.save(quantizer.model.model, path)

    return quantize


UNSIGNED = {"activation_type": quantization.QuantType.QUInt8}
QUANTIZERS = {
    "qdq": (
        static(Format.QDQ, per_channel=True),
        {"FakeQuantize", "FastWeightOnlyConv", "WeightOnlyLinear"},
    ),
    "operators": (
        static(Format.QOperator, per_channel=True, **UNSIGNED),
        {"FastQuantizedConv", "QuantizedLinear"},
    ),
    "dynamic": (dynamic, {"DynamicQuantizedConv", "DynamicQuantizedLinear"}),
    "four_bits": (four_bits(Format.QOperator), {"PackedLinear"}),
    "four_bits_qdq": (four_bits(Format.QDQ), {"PackedLinear"}),
}


@pytest.mark.parametrize("name", QUANTIZERS)
def test_quantizer_output(name, tmp_path):
    quantize, layers = QUANTIZERS[name]
    quantize(parse(NETWORK, weights=WEIGHTS), tmp_path / "model.onnx")
    model = onnx.load(tmp_path / "model.onnx")
    assert_matches(model, fuse=False)
    module = assert_matches(model)
    assert layers <= {type(layer).__name__ for layer in module.modules()}
    assert not [key for key, _ in module.named_parameters() if "scale" in key]
    assert "integer_matmul" not in source_of(model)

    x = to_torch(make_feeds(model)[0]["x"])
    compiled = torch.compile(module, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(x), module(x))
    assert module.bfloat16()(x.bfloat16()).dtype == torch.bfloat16
    assert module.to("meta")(x.bfloat16().to("meta")).is_meta
