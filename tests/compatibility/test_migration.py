"""Checkpoints for what each format wrote still give their results. Never regenerate these."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import onnx_import
from onnx_import.output import import_source
from tests.compatibility.cases import CASES
from tests.decoders import DECODERS, PROMPTS
from tests.harness import make_feeds
from tests.roundtrip.tuning import assert_close, generated, nudge, results, run_file

FOLDERS = [
    folder
    for folder in sorted(Path(__file__).parent.glob("format_*/*"))
    if folder.name in CASES
]


@pytest.fixture(
    params=FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}"
)
def stored(request, here):
    """A copy of the files in old/, a checkpoint in `tuned`, and a test of its results."""
    shutil.copytree(request.param, "old")
    model = CASES[request.param.name]()
    module = nudge(import_source("old/model.py").Model.from_pretrained())
    for buffer in filter(torch.is_floating_point, module.buffers()):
        buffer.mul_(1.1)
    save_file(module.state_dict(), "tuned")
    feed = {
        name: np.ones_like(x) if "mask" in name else np.abs(x)
        for name, x in make_feeds(model)[0].items()
    }
    return model, feed, results(module, feed)


@pytest.mark.parametrize(
    "options", [{}, {"flat": True, "fuse": False}], ids=["plain", "flat"]
)
def test_migrate(stored, options):
    model, feed, expected = stored
    new = type(generated(model, "new", **options))
    onnx_import.migrate("old", "new", "moved", weights="tuned")
    assert_close(results(new.from_pretrained("moved"), feed), expected, 1e-4)


def test_migrate_after_converting_into_the_same_folder(stored):
    model, feed, expected = stored
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        new = type(generated(model, "old"))
    if said:
        onnx_import.migrate("old", "old", "moved", weights="tuned")
    assert_close(
        results(new.from_pretrained("moved" if said else "tuned"), feed), expected, 1e-4
    )


def test_update(stored):
    model, feed, expected = stored
    onnx_import.update(model, "old", "new.onnx", weights="tuned")
    assert_close(run_file("new.onnx", feed), expected, 1e-4)


def test_tensors_that_were_copied_for_each_use_migrate_to_one(here):
    """Format 1 had rotary tables in each layer, and a tied 4-bit table twice."""
    old = Path(__file__).parent / "format_1" / "genai_llama_int4"
    module = nudge(import_source(old / "model.py").Model.from_pretrained())
    for buffer in filter(torch.is_floating_point, module.buffers()):
        buffer.mul_(1.1)
    new = type(generated(DECODERS / "genai_llama_int4.onnx", "new"))
    onnx_import.migrate(old, "new", "moved", weights=module)
    empty = [torch.zeros(2, 1, 0, 16)] * 6
    expected, *_ = module(PROMPTS, torch.ones_like(PROMPTS), *empty)
    logits, _ = new.from_pretrained("moved").step(PROMPTS)
    torch.testing.assert_close(logits, expected)
