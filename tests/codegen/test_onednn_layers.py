"""With AVX-512, packed layers multiply inputs of many rows in oneDNN."""

import pytest
import torch

from onnx_import.codegen.ops import packed
from onnx_import.codegen.runtime import onednn_layers
from onnx_import.codegen.runtime.onednn_layers import (
    OneDNNInt4Linear,
    OneDNNPackedLinear,
)
from tests.harness import Case, check
from tests.quantized import four_bit_product, uses_kernel

pytestmark = pytest.mark.skipif(
    not torch.backends.mkldnn.is_available(), reason="needs oneDNN"
)
LAYERS = {
    "int4": lambda: OneDNNInt4Linear(40, 7, block_size=8),
    "zero_points": lambda: OneDNNPackedLinear(40, 7, 4, 8, torch.uint8),
    "partial_block": lambda: OneDNNPackedLinear(40, 7, 2, 32, bias=False),
    "bytes": lambda: OneDNNPackedLinear(40, 7, 8, 16),
}


@pytest.fixture(params=LAYERS)
def layer(request, monkeypatch):
    monkeypatch.setattr(onednn_layers, "PREFERS_ONEDNN", True)  # on any CPU
    torch.manual_seed(0)
    layer = LAYERS[request.param]()
    for tensor in layer.state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(0.001, 0.002)
        else:
            tensor.random_()
    return layer


@pytest.mark.parametrize("rows", [(0,), (63,), (64,), (2, 33), (4, 4, 5)], ids=str)
@pytest.mark.parametrize("stride", [1, 2])
def test_both_paths_agree(layer, rows, stride):
    x = torch.randn(*rows, 40 * stride)[..., ::stride]
    with torch.no_grad():
        result = layer(x)
    torch.testing.assert_close(result, layer(x), check_stride=True)


def test_only_inference_on_many_rows_of_float32_uses_it(layer, monkeypatch):
    x = torch.randn(64, 40)
    assert not uses_kernel(layer, x)
    with torch.no_grad():
        assert uses_kernel(layer, x)
        assert not uses_kernel(layer, x[1:])
        assert not uses_kernel(layer.double(), x.double())
        monkeypatch.setattr(onednn_layers, "PREFERS_ONEDNN", False)
        assert not uses_kernel(layer.float(), x)


def test_an_input_of_another_width_fails(layer):
    with torch.no_grad(), pytest.raises(RuntimeError):
        layer(torch.randn(64, 80))


def test_it_compiles_and_exports_for_any_number_of_rows(layer):
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True, dynamic=True)
    example, shapes = (torch.randn(70, 40),), [{0: torch.export.Dim("rows")}]
    with torch.no_grad():
        program = torch.export.export(layer, example, dynamic_shapes=shapes)
        assert "onednn" not in program.graph_module.code
        for x in torch.randn(160, 40).split([70, 85, 5]):
            torch.testing.assert_close(compiled(x), layer(x))
            torch.testing.assert_close(program.module()(x), layer(x))


def product(outputs, operands="", **weights):
    node, packed = four_bit_product(outputs, operands)
    text = f"(float[2,32,128] x) => (y) {{ y = {node} }}"
    return Case("product", text, weights=weights | packed)


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (product(255), "Int4Linear"),
        (product(256), "OneDNNInt4Linear"),
        (product(256, ', "", "", b', b=(256,)), "OneDNNPackedLinear"),
        (product(257), "Int4Linear"),
    ],
)
def test_layers_that_are_neither_small_nor_huge_get_it(case, name, monkeypatch):
    monkeypatch.setattr(packed, "MAX_UNPACKED_WEIGHTS", 256 * 128)
    assert name in {type(module).__name__ for module in check(case).modules()}
