"""The contributor's two commands."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from onnx import defs

from scripts import check_operator, new_operator
from scripts.new_operator import Scaffold, history
from tests.harness import Case, parse

ROOT = Path(__file__).parents[1]


def test_every_standard_operator_gives_valid_python():
    schemas = {}
    for schema in sorted(
        defs.get_all_schemas_with_history(), key=lambda s: s.since_version
    ):
        schemas.setdefault((schema.domain, schema.name), []).append(schema)
    for versions in schemas.values():
        for name, text in Scaffold(versions).files().items():
            compile(text, name, "exec")


@pytest.mark.parametrize(
    "op_type, domain, expected",
    [
        ("ReduceSum", "", "axes=raw.parameter('axes', 1)"),
        ("ReduceSum", "", "raw.int('noop_with_empty_axes', 0)"),
        ("Clip", "", "min=raw.parameter('min', 1, raw.input(0).dtype)"),
        ("Conv", "", "b=raw.optional(2)"),
        ("Concat", "", "operands=raw.variadic(0)"),
        ("QuickGelu", "com.microsoft", "alpha=raw.float('alpha', 1.702)"),
        ("QuickGelu", "com.microsoft", "def infer"),
    ],
)
def test_the_builder_is_filled_in(op_type, domain, expected):
    assert expected in ast.unparse(ast.parse(Scaffold(history(op_type, domain)).node()))


@pytest.mark.parametrize(
    "op_type, message", [("Relu", "has a builder already"), ("Rellu", "mean 'Relu'?")]
)
def test_refusals(op_type, message):
    result = CliRunner().invoke(new_operator.main, [op_type])
    assert result.exit_code == 1 and message in result.stderr


def test_selection_goes_by_the_model():
    text = "(float x) => (y) { y = LeakyRelu(x) }"
    subjects = [
        Case("relu", text),
        parse(text),
        defs.get_schema("LeakyRelu"),
        "LeakyRelu",
    ]
    assert all(map(check_operator.Selection("LeakyRelu").is_in, subjects))
    assert not any(map(check_operator.Selection("Relu").is_in, subjects))


def test_the_guide_leads_from_a_scaffold_to_a_snapshot(tmp_path):
    for folder in ("onnx_import", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for folder in ("codegen/ops", "conformance", "ops"):
        (tmp_path / "tests" / folder).mkdir(parents=True)
    (tmp_path / "tests/ops/test_node_cases.py").touch()
    packages = ("__init__", "codegen/__init__", "codegen/ops/__init__")
    for name in (*packages, "conftest", "commands", "harness", "values"):
        shutil.copy(ROOT / f"tests/{name}.py", tmp_path / f"tests/{name}.py")
    family = tmp_path / "onnx_import/ir/nodes/activations.py"
    family.write_text(family.read_text().replace('@builder("Shrink")', ""))

    def run(script, *arguments):
        return subprocess.run(
            [sys.executable, f"scripts/{script}.py", "Shrink", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    assert "x < -lambd" in run("new_operator").stdout
    assert "has a builder already" in run("new_operator").stderr
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S
    )
    with (tmp_path / "onnx_import/codegen/ops/rare/shrink.py").open("a") as emitter:
        emitter.write(next(block for block in blocks if "@implements" in block))
    checked = run("check_operator", "--snapshot-update")
    assert checked.returncode == 0 and "Shrink: 1 snapshots" in checked.stdout, checked
    snapshot = (
        tmp_path / "tests/snapshots/codegen/ops/test_shrink/test_shrink[default].py"
    )
    assert "torch.where(" in snapshot.read_text()
