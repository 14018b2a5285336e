"""Whether broadcasting can change a size. Any symbol may be 1 at run time."""

from __future__ import annotations

from onnx_import.ir.core.graph import Graph
from onnx_import.ir.core.sizes import (
    Dim,
    Symbol,
    are_declared_equal,
    is_nonzero,
    symbols,
)


def stays(size: Dim, other: Dim) -> bool:
    """Whether broadcasting with `other` is sure to leave `size`."""
    return other in (1, size) or is_nonzero(size - 1)


def may_be_passed_unequal(a: Dim, b: Dim, graph: Graph) -> bool:
    """Whether two sizes come from the inputs' axes, and no declaration ties them."""
    if are_declared_equal(a, b):
        return False
    if any(value.shape is None for value in graph.inputs):
        return True
    passed = set(symbols(dim for value in graph.inputs for dim in value.shape or ()))
    while joined := _broadcasts_among(passed) - passed:
        passed |= joined
    return passed.issuperset(symbols([a, b]))


def _broadcasts_among(known: set[Symbol]) -> set[Symbol]:
    """The sizes that broadcasting has made of these alone."""
    made = [item for symbol in known for item in symbol.broadcasts.items()]
    return set(symbols(size for pair, size in made if known.issuperset(symbols(pair))))
