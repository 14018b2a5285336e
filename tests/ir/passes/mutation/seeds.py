"""The graphs that mutants are made from, and which rules they fire."""

import functools
import importlib
from pathlib import Path
from unittest import mock

from onnx_import.ir.passes.rewrite import Rewriter, Rules
from tests.harness import Case
from tests.ir.passes.fusing import simplified

_PASSES = sorted(path.stem for path in Path(__file__).parents[1].glob("test_*.py"))
_LOWERINGS = ("memory", "spectrum", "recurrent_stacks")
MODULES = [
    *(f"tests.ir.passes.{name}" for name in _PASSES if name != "test_mutants"),
    *(f"tests.codegen.lower.test_{name}" for name in _LOWERINGS),
    *(f"tests.codegen.ops.test_{name}" for name in ("quantize", "integer", "packed")),
]


@functools.cache
def seeds():
    """By name, every case that a test of a rewrite is parametrized with."""
    found = {}
    for name in MODULES:
        topic = name.rpartition("test_")[2]
        for case in _cases_of(importlib.import_module(name)):
            found.setdefault(f"{topic}.{case.name}", case)
    return found


def _cases_of(module):
    tests = [test for name, test in vars(module).items() if name.startswith("test_")]
    marks = [mark for test in tests for mark in getattr(test, "pytestmark", ())]
    for mark in marks:
        for row in mark.args[1] if mark.name == "parametrize" else ():
            values = getattr(row, "values", row) if isinstance(row, tuple) else [row]
            yield from (value for value in values if isinstance(value, Case))


def rules_tried(model):
    """The name of each rule that `model` is offered to, and whether it fires."""
    fired, sweep = {}, Rewriter.sweep

    def watched(rule):
        name = f"{rule.apply.__module__.rpartition('.')[2]}.{rule.apply.__name__}"
        fired.setdefault(name, False)

        def apply(node, rewriter):
            result = rule.apply(node, rewriter)
            fired[name] |= result is not None
            return result

        return rule._replace(apply=apply)

    def watched_sweep(rewriter, *groups):
        sweep(rewriter, *(Rules(map(watched, group)) for group in groups))

    with mock.patch.object(Rewriter, "sweep", watched_sweep):
        simplified(model)
    return fired
