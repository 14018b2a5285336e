import json
import os
import re
import subprocess
import sys

import onnx
import pytest

from tests.commands import DIGITS, EXAMPLES, contents, model, run
from tests.models.architectures import EXPORTS

UNKNOWN = "(float[2] x) => (float[2] y) { a = my.Foo(x) b = my.Foo(a) y = my.Bar(b) }"


def test_convert_says_what_to_do_next(here):
    result = run(
        "convert", "net.onnx", "-o", "out", "--name", "net", "--class-name", "Net"
    )
    assert result.exit_code == 0
    assert sorted(os.listdir("out")) == ["net.py", "net.safetensors"]
    assert "onnx-import verify net.onnx out --name net" in result.stdout
    assert "from out.net import Net" in result.stdout


def test_convert_says_what_it_recovered(here):
    result = run("convert", str(EXPORTS / "bert_dynamo.onnx"), "-o", "out")
    assert re.search(r"^Recovered: 3 \w+, 3 \w+", result.stdout, re.MULTILINE)


def test_converting_leaves_heavy_libraries_unimported(here):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "onnx_import"]
        + ["convert", DIGITS, "-o", "out"],
        env=os.environ | {"PYTHONPATH": str(EXAMPLES.parent)},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "onnx" in imported
    assert not imported & {"torch", "onnxruntime", "tqdm", "safetensors"}


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--name my-model", "identifier"),
        ("--fix-dim batch", "NAME=SIZE"),
        ("--fix-dim batch=-1", "NAME=SIZE"),
        ("--shape x=1,,4", "must be a name"),
        ("--rename x=a --rename x=b", "twice"),
        ("--dim batch=2", "--fix-dim"),
        ("--verify --inputs nothing.npz", "does not exist"),
    ],
)
def test_wrong_usage_exits_with_2(here, flags, message):
    result = run("convert", "net.onnx", "-o", "out", *flags.split())
    assert (result.exit_code, os.listdir()) == (2, ["net.onnx"])
    assert message in result.stderr


@pytest.mark.parametrize(
    "command, message",
    [
        ("convert missing.onnx -o out", "missing.onnx"),
        ("convert net.onnx -o net.onnx", "is a file"),
        ("convert net.onnx -o net.onnx/out", "cannot write"),
        ("convert unknown.onnx -o out", "Foo"),
        ("verify net.onnx out", "onnx-import convert"),
        ("inspect missing.onnx", "missing.onnx"),
        ("build", "pyproject.toml"),
    ],
)
def test_refusals_exit_with_1_and_change_nothing(here, command, message):
    onnx.save(model(UNKNOWN), "unknown.onnx")
    before = contents(here)
    result = run(*command.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert contents(here) == before


def test_inspect_json():
    summary = json.loads(run("inspect", DIGITS, "--json", "--ir").stdout)
    assert summary["inputs"] == [
        {"name": "images", "type": "float32", "shape": ["batch", 1, 8, 8]}
    ]
    assert summary["parameters"] == 120 + 6 * 1308 + 1930
    assert summary["operators"]["Conv"] == 7
    assert (summary["unsupported"], summary["error"]) == ([], None)
    assert "Model" in summary["module_tree"]
    assert "logits" in summary["ir"]


def test_inspect_lists_all_that_is_unsupported(here):
    onnx.save(model(UNKNOWN), "unknown.onnx")
    result = run("inspect", "unknown.onnx", "--ir")
    assert result.exit_code == 0
    assert "x: float32 [2]" in result.stdout
    assert "Foo (domain my, opset 1): 2 nodes" in result.stdout
    assert "Bar (domain my, opset 1): 1 node" in result.stdout


def test_inspect_shows_the_effect_of_options(here):
    flags = "--shape x=n,4 --rename x=features --cut-output b".split()
    text = run("inspect", "net.onnx", *flags).stdout
    assert "features: float32 [n, 4]" in text
    assert "Sigmoid" not in text


def test_control_codes_do_not_reach_the_terminal(here):
    proto = onnx.load("net.onnx")
    proto.producer_name = "\x1b]0;title\x07"
    onnx.save(proto, "net.onnx")
    assert r"Producer: \x1b]0;title\x07" in run("inspect", "net.onnx").stdout


def test_ops_lists_operators():
    result = run("ops")
    assert result.exit_code == 0 and "Conv" in result.stdout
