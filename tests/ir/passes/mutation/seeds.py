"""The graphs that mutants are made from."""

import functools
import importlib
from pathlib import Path

from tests.harness import cases_of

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
        for case in cases_of(importlib.import_module(name)):
            found.setdefault(f"{topic}.{case.name}", case)
    return found
