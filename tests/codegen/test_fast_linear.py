"""With MKL, a large decoder multiplies single tokens by a batch of its weight's parts."""

import pytest
import torch
import torch.nn.functional as F
from torch.profiler import profile

import onnx_import
from onnx_import.codegen.lower import decoders
from onnx_import.codegen.runtime import linear
from onnx_import.codegen.runtime.linear import FastLinear
from tests.decoders import DECODERS, PROMPTS, greedy
from tests.harness import Case, source_of

LLAMA = DECODERS / "optimum_llama.onnx"


@pytest.fixture(autouse=True)
def with_mkl(monkeypatch):
    monkeypatch.setattr(linear, "HAS_MKL", True)


@pytest.fixture
def any_size(monkeypatch):
    monkeypatch.setattr(decoders, "MIN_LARGE_WEIGHTS", 1)


def is_batched(call, *arguments):
    with profile() as profiler:
        call(*arguments)
    return any(event.key == "aten::bmm" for event in profiler.key_averages())


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("outputs", [1, 4, 6, 7, 15, 80])
@pytest.mark.parametrize("rows", [(), (1,), (1, 1), (0,), (2, 1)], ids=str)
def test_results_and_gradients_are_those_of_nn_linear(rows, outputs, bias):
    layer = FastLinear(12, outputs, bias)
    x = torch.randn(*rows, 24)[..., ::2].requires_grad_()
    results = layer(x), F.linear(x, layer.weight, layer.bias)
    torch.testing.assert_close(*results, check_stride=True)
    leaves = [x, *layer.parameters()]
    gradients = (torch.autograd.grad(y.square().sum(), leaves) for y in results)
    torch.testing.assert_close(*gradients)


def test_only_one_token_of_float32_with_mkl_is_batched(monkeypatch):
    layer, x = FastLinear(12, 8), torch.randn(1, 1, 12)
    assert is_batched(layer, x)
    assert not is_batched(layer, x.expand(1, 2, 12))
    assert not is_batched(layer.double(), x.double())
    monkeypatch.setattr(linear, "HAS_MKL", False)
    assert not is_batched(layer.float(), x)


def test_autocast_gives_its_type():
    with torch.autocast("cpu"):
        assert FastLinear(12, 8)(torch.randn(1, 1, 12)).dtype == torch.bfloat16


@pytest.mark.filterwarnings("ignore:`torch.jit")
def test_exports_hold_a_plain_linear_and_compiled_code_agrees():
    layer, x = FastLinear(12, 8), torch.randn(1, 1, 12)
    assert "aten.linear" in torch.export.export(layer, (x,)).graph_module.code
    assert "torch.linear" in torch.jit.trace(layer, x).code
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    assert is_batched(compiled, x)
    torch.testing.assert_close(compiled(x), F.linear(x, layer.weight, layer.bias))


def test_a_large_decoder_keeps_its_tokens_and_keys(any_size):
    model, plain = onnx_import.load(LLAMA), onnx_import.load(LLAMA, fuse=False)
    kinds = {
        type(m).__name__ for m in model.modules() if isinstance(m, torch.nn.Linear)
    }
    assert kinds == {"FastLinear"}
    assert "FastLinear" not in {type(module).__name__ for module in plain.modules()}
    assert {k for k in plain.state_dict() if "proj" in k} <= model.state_dict().keys()
    tokens = model.generate(PROMPTS[:1], max_new_tokens=6)
    assert tokens.tolist() == greedy([LLAMA], PROMPTS[:1], 6)


def test_a_small_decoder_keeps_nn_linear():
    assert "FastLinear" not in source_of(LLAMA)


def test_a_model_that_is_no_decoder_keeps_nn_linear(any_size):
    case = Case("", "(float[1,4] x) => (y) { y = MatMul(x, w) }", weights={"w": (4, 8)})
    assert "nn.Linear(4, 8" in source_of(case.proto())
