"""Run every test that concerns one operator. Further arguments go to pytest."""

from __future__ import annotations

import collections
import functools
import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any

import click
import onnx
import pytest

from onnx_import.ir.load import protos

ROOT = Path(__file__).parents[1]
SUITES = ["tests/codegen/ops", "tests/conformance", "tests/ops/test_node_cases.py"]
PAGE_TEST = "test_the_page_is_current"  # of docs/operators.md, which lists it


class Selection:
    """A pytest plugin that keeps the tests whose model has the operator."""

    def __init__(self, op_type: str) -> None:
        self.op_type = op_type
        self.counts: collections.Counter[str] = collections.Counter()

    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        kept = dict.fromkeys(filter(self.concerns, items))
        self.counts.update(map(kind_of, kept))
        if kept:
            kept.update((item, None) for item in items if item.name == PAGE_TEST)
        config.hook.pytest_deselected(items=[i for i in items if i not in kept])
        items[:] = kept

    def concerns(self, item: Any) -> bool:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if any(map(self.is_in, parameters.values())):
            return True
        body = inspect.getsource(item.function).partition("def test")[2]
        return self.is_in(body)

    def is_in(self, subject: Any) -> bool:
        """`subject` is a test's parameter: ONNX text, a model, a case or a schema."""
        if isinstance(subject, str):
            call = rf"^{re.escape(self.op_type)}$|\b{re.escape(self.op_type)} ?[<(]"
            return bool(re.search(call, subject))
        if isinstance(subject, onnx.ModelProto):
            return any(n.op_type == self.op_type for n in protos.all_nodes(subject))
        if isinstance(subject, onnx.defs.OpSchema):
            return subject.name == self.op_type
        if name := getattr(subject, "_testMethodName", None):  # of ONNX's runner
            return self.is_in(_node_models().get(name.removesuffix("_cpu")))
        return hasattr(subject, "model") and self.is_in(subject.model)


@functools.cache
def _node_models() -> dict[str, Any]:
    """Without the expanded cases of other operators, which merely use this one."""
    from tests.conformance.cases import node_cases

    return {c.name: c.model for c in node_cases() if "_expanded" not in c.name}


def kind_of(item: Any) -> str:
    if "snapshot" in item.fixturenames:
        return "snapshots, also compared with onnxruntime"
    if item.path.parent == ROOT / SUITES[0]:
        return "further cases"
    return "of ONNX's cases and their variations"


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("op_type")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(op_type: str, arguments: tuple[str, ...]) -> None:
    os.chdir(ROOT)
    selection = Selection(op_type)
    status = pytest.main(["-q", "--tb=short", *SUITES, *arguments], [selection])
    for kind, count in selection.counts.items():
        click.echo(f"{op_type}: {count} {kind}")
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise click.ClickException(f"no test has {op_type}; spell it as ONNX does.")
    sys.exit(status)


if __name__ == "__main__":
    main()
