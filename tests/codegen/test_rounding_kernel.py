"""A 4-bit layer may compute in bfloat16 where its file allows that."""

import copy

import pytest
import torch

import onnx_import
from onnx_import.codegen.runtime.int4_rounding import RoundingInt4Linear
from tests.codegen.test_kernels import (
    change_last_buffers,
    flip_codes,
    replace_data,
    stepped,
)


def make(seed=0, outputs=48, block_size=32):
    layer = RoundingInt4Linear(4 * block_size, outputs, block_size)
    generator = torch.Generator().manual_seed(seed)
    layer.packed.random_(256, generator=generator)
    layer.scale.uniform_(-0.02, 0.02, generator=generator)
    return layer


def input_for(layer, *rows):
    generator = torch.Generator().manual_seed(1)
    return torch.randn(*rows, 2 * layer.packed.shape[1], generator=generator)


def assert_rounded_only(layer, x):
    """The input, the scales and the result each lose at most a part in 256."""
    with torch.inference_mode():
        result = layer(x)
    bound = x.abs() @ layer.dequantize().abs().T * 3 / 256
    assert result.dtype == x.dtype and result.shape == bound.shape
    assert ((result - layer(x)).abs() <= bound).all()
    assert torch.equal(result, result.bfloat16().float())


@pytest.mark.parametrize("rows", [(), (0,), (1, 1), (2, 3), (40,)], ids=str)
@pytest.mark.parametrize(("outputs", "block_size"), [(16, 256), (2048 + 80, 32)])
def test_the_kernel_differs_by_its_rounding(rows, outputs, block_size):
    layer = make(0, outputs, block_size)
    assert_rounded_only(layer, input_for(layer, *rows))


def test_nothing_is_rounded_outside_inference_mode_or_in_float64():
    layer = make()
    x = input_for(layer, 1)
    with torch.no_grad():
        torch.testing.assert_close(layer(x), x @ layer.dequantize().T)
    layer, x = layer.double(), x.double()
    with torch.inference_mode():
        torch.testing.assert_close(layer(x), x @ layer.dequantize().T)


@pytest.mark.parametrize(
    "change",
    [
        lambda layer, other: layer.load_state_dict(other.state_dict()),
        lambda layer, other: layer.load_state_dict(other.state_dict(), assign=True),
        flip_codes,
        replace_data,
        change_last_buffers,
    ],
)
def test_the_kernel_follows_changes(change):
    layer, changed = make(), make()
    x = input_for(layer, 2)
    assert_rounded_only(layer, x)
    change(layer, make(seed=2))
    change(changed, make(seed=2))
    clone = copy.deepcopy(layer)
    with torch.inference_mode():
        assert torch.equal(layer(x), changed(x)) and torch.equal(clone(x), changed(x))


@pytest.mark.parametrize("rows", [(1, 1), (2, 1), (2, 3)], ids=str)
def test_exported_code_is_exact(rows):
    layer = make()
    x = input_for(layer, *rows)
    expected = layer(x)
    with torch.inference_mode():
        exported = torch.export.export(layer, (x,)).module()
        torch.testing.assert_close(exported(x), expected)


@pytest.mark.parametrize("rows", [(1, 1), (2, 1), (2, 3)], ids=str)
@pytest.mark.parametrize(
    "mode", [torch.inference_mode, torch.no_grad, torch.enable_grad]
)
def test_compiled_code_rounds_just_where_eager_code_does(mode, rows):
    torch.compiler.reset()
    layer = make()
    x = input_for(layer, *rows).requires_grad_()
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    for _ in range(2):
        with mode():
            result, expected = compiled(x), layer(x)
        torch.testing.assert_close(result, expected)
        assert result.requires_grad == expected.requires_grad
        flip_codes(layer, None)


def test_compiled_code_takes_the_input_that_autocast_leaves():
    layer = make()
    x = input_for(layer, 2).bfloat16()
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    with torch.no_grad(), torch.autocast("cpu"):
        torch.testing.assert_close(compiled(x), layer(x))


@pytest.mark.parametrize(
    ("outputs", "level", "rounds"),
    [(256, 4, True), (256, 3, True), (256, 1, False), (256, 2, False), (264, 4, False)],
)
def test_only_files_that_allow_it_are_rounded(outputs, level, rounds):
    model = onnx_import.load(stepped(outputs, level=level).proto())
    names = {type(module).__name__ for module in model.modules()}
    assert ("RoundingInt4Linear" in names) == rounds
