"""Rules that hold for the package as a whole."""

import importlib
import subprocess
import sys
from collections import Counter
from pathlib import Path

import black
import pytest

import onnx_import
from onnx_import.codegen.protocol import emitter_for
from onnx_import.codegen.python import helpers
from onnx_import.codegen.state.tree import MODULE_ATTRIBUTES
from onnx_import.ir.core.graph import Node
from onnx_import.ir.reader.registry import registrations
from tests.harness import run_python
from tests.models.architectures import EXPORTS

PACKAGE = Path(onnx_import.__file__).parent
SNAPSHOTS = Path(__file__).parent / "snapshots"


def node_types(base=Node):
    """The classes that stand for a node, as opposed to a base of such."""
    registrations()
    importlib.import_module("onnx_import.codegen.lower")
    for kind in base.__subclasses__():
        if kind.__module__.startswith("onnx_import."):
            yield from node_types(kind) if kind.__subclasses__() else [kind]


@pytest.mark.parametrize("kind", list(node_types()), ids=lambda kind: kind.__name__)
def test_every_node_type_has_an_emitter(kind):
    assert callable(emitter_for(kind))


def test_every_node_type_has_a_snapshot():
    shown = {
        name
        for file in SNAPSHOTS.rglob("*.py")
        for name in file.read_text(encoding="utf-8").partition("\n")[0].split()[2:]
    }
    assert not {kind.__name__ for kind in node_types()} - shown


def test_snapshots_pass_black_and_ruffs_default_rules():
    for file in SNAPSHOTS.rglob("*.py"):
        source = file.read_text(encoding="utf-8")
        assert black.format_str(source, mode=black.Mode()) == source, file.name
    command = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        SNAPSHOTS,
    ]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_runtime_helpers_are_distinct_and_formatted():
    texts = [
        f.read_text(encoding="utf-8")
        for f in (PACKAGE / "codegen/runtime").glob("*.py")
    ]
    names = Counter(name for text in texts for name in helpers.definitions(text))
    assert [name for name, count in names.items() if count > 1] == []
    for name in names:
        source = helpers.find(name).source + "\n"
        assert black.format_str(source, mode=black.Mode()) == source, name


def test_no_member_can_take_the_name_of_a_module_attribute():
    from torch import nn

    assert {name for name in dir(nn.Module()) if name[0] != "_"} <= MODULE_ATTRIBUTES


def test_generating_is_deterministic_and_leaves_torch_unimported(tmp_path):
    code = """
import sys, pathlib, onnx_import
for model in pathlib.Path({exports!r}).glob("*.onnx"):
    onnx_import.generate(model, {out!r}, name=model.stem)
print("torch" in sys.modules)"""
    outputs = []
    for seed in "12":
        folder = tmp_path / seed
        script = code.format(exports=str(EXPORTS), out=str(folder))
        assert run_python(script, PYTHONHASHSEED=seed) == "False\n"
        outputs.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert outputs[0] and outputs[0] == outputs[1]
