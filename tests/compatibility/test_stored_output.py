"""What a release wrote still opens. The files in format_1/ are never regenerated."""

import json
import shutil
from pathlib import Path

import onnx
import pytest
import torch

import onnx_import
from onnx_import.output import import_source
from tests.harness import session
from tests.models.architectures import EXPORTS, without_names, without_scopes

STORED = Path(__file__).parent / "format_1"
DIGITS = Path(__file__).parents[2] / "examples" / "quickstart" / "digits.onnx"
KEYS = json.loads((STORED / "keys.json").read_text())
STRIPS = {"no scopes": without_scopes, "no names": without_names}


def assert_classifies_digits(model):
    images = torch.rand(3, 1, 8, 8, generator=torch.Generator().manual_seed(0))
    (expected,) = session(onnx.load(DIGITS)).run(None, {"images": images.numpy()})
    torch.testing.assert_close(
        model(images), torch.from_numpy(expected), atol=1e-4, rtol=1e-4
    )


def test_stored_weights_load_into_new_code():
    model = type(onnx_import.load(DIGITS)).from_pretrained(STORED / "model.safetensors")
    assert_classifies_digits(model)


def test_stored_code_runs():
    assert_classifies_digits(import_source(STORED / "model.py").Model.from_pretrained())


def test_stored_output_counts_as_untouched(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    source = onnx_import.generate(DIGITS, tmp_path)
    assert_classifies_digits(import_source(source).Model.from_pretrained())


def keys(export, form):
    model = onnx.load(EXPORTS / f"{export}.onnx")
    strip = STRIPS.get(form)
    module = onnx_import.load(strip(model) if strip else model, flat=form == "flat")
    return " ".join(
        f"{k}{list(v.shape)}".replace(" ", "")
        for k, v in sorted(module.state_dict().items())
    )


@pytest.mark.parametrize("case", KEYS)
def test_keys_and_shapes_stay(case):
    export, form = case.split(", ")
    now, then = keys(export, form).split(), KEYS[case].split()
    if form in STRIPS:
        # Keys that we invented may change, as `migrate` carries them over.
        shapes = [sorted(key.partition("[")[2] for key in each) for each in (now, then)]
        assert shapes[0] == shapes[1]
        model = STRIPS[form](onnx.load(EXPORTS / f"{export}.onnx"))
        named = {weight.name for weight in model.graph.initializer}
        now, then = (
            [k for k in x if k.partition("[")[0] in named] for x in (now, then)
        )
    assert now == then
