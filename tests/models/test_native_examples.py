"""The scripts in examples/native run, and do what they say."""

import runpy
import subprocess
import sys
from pathlib import Path

from safetensors.torch import load_file

from tests.models.architectures import EXPORTS

EXAMPLES = Path(__file__).parents[2] / "examples" / "native"


def main_of(name):
    return runpy.run_path(str(EXAMPLES / name))["main"]


def test_a_new_head_learns(tmp_path):
    checkpoint = tmp_path / "parity.safetensors"
    assert main_of("new_head.py")(str(checkpoint)) > 0.95
    assert load_file(checkpoint)["head.weight"].shape[0] == 2


def test_lora_learns_and_goes_back_into_the_file(tmp_path, capsys):
    losses = main_of("lora.py")(str(EXPORTS / "bert_torchscript.onnx"), str(tmp_path))
    assert "gives the tuned module's results" in capsys.readouterr().out
    assert losses[-1] < losses[0] / 2


def test_fsdp_equals_one_process():
    run = subprocess.run(
        [sys.executable, EXAMPLES / "fsdp.py"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "same weights" in run.stdout


def test_an_aot_inductor_package_gives_the_same_logits(tmp_path, capsys):
    main_of("aot_inductor.py")(str(tmp_path / "digits.pt2"))
    assert "same logits" in capsys.readouterr().out
