"""Whole models from both of PyTorch's exporters."""

import onnx
import pytest
import torch

import onnx_import
from tests.harness import assert_matches, snapshot_of, source_of, without_loading
from tests.models.architectures import (
    ARCHITECTURES,
    EXPORTERS,
    EXPORTS,
    original,
    without_names,
    without_scopes,
)

every_export = pytest.mark.parametrize(
    "name", [f"{model}_{exporter}" for model in ARCHITECTURES for exporter in EXPORTERS]
)


def exported(name):
    return onnx.load(EXPORTS / f"{name}.onnx")


def feeds(name):
    inputs = ARCHITECTURES[name.split("_")[0]].inputs
    torch.manual_seed(0)
    return [
        {k: v.numpy() for k, v in inputs(*size).items()} for size in [(1, 4), (3, 7)]
    ]


@every_export
def test_source(name, snapshot):
    assert snapshot_of(exported(name)) == snapshot


@every_export
@pytest.mark.parametrize("options", [{}, {"flat": True}, {"fuse": False}], ids=str)
def test_every_form_gives_onnxruntimes_numbers(name, options):
    assert_matches(exported(name), feeds(name), **options)


@every_export
def test_another_checkpoint_of_the_original_loads(name):
    retrained = original(name.split("_")[0], seed=1)
    model = onnx_import.load(exported(name))
    missing, unexpected = model.load_state_dict(retrained.state_dict(), strict=False)
    assert set(missing) <= dict(model.named_buffers()).keys()
    assert set(unexpected) <= {"lm_head.weight"}  # tied, so stored once
    inputs = retrained.inputs(2, 5).values()
    torch.testing.assert_close(model(*inputs), retrained(*inputs))


@pytest.mark.parametrize("name", ["bert", "llama", "resnet"])
def test_blocks_are_found_without_scopes(name, snapshot):
    model = without_scopes(exported(f"{name}_dynamo"))
    assert snapshot_of(model) == snapshot
    assert_matches(model, feeds(name))


@pytest.mark.parametrize("name", ["bert", "llama", "resnet"])
def test_blocks_are_found_without_any_names(name, snapshot):
    model = without_names(exported(f"{name}_dynamo"))
    assert snapshot_of(model) == snapshot
    assert_matches(model, feeds(name))


def test_flat_is_one_class():
    source = without_loading(source_of(exported("bert_dynamo"), flat=True))
    assert source.count("\nclass ") == 1 and " for " not in source


def test_without_fusion_the_steps_stay_apart():
    fused, plain = (
        source_of(exported("bert_torchscript"), fuse=f) for f in (True, False)
    )
    assert "scaled_dot_product_attention" in fused and "nn.LayerNorm" in fused
    assert "scaled_dot_product_attention" not in plain and ".erf()" in plain
