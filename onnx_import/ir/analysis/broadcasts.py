"""Whether broadcasting can change a size. Any symbol may be 1 at run time."""

from __future__ import annotations

from collections import Counter

from onnx_import.ir.core.graph import Graph
from onnx_import.ir.core.sizes import Dim, Size, Symbol, is_nonzero, symbols


def stays(size: Dim, other: Dim) -> bool:
    """Whether broadcasting with `other` is sure to leave `size`."""
    return other in (1, size) or is_nonzero(size - 1)


def are_declared_equal(a: Dim, b: Dim) -> bool:
    """Whether two sizes are equal if input axes of the same name are equally long."""
    spelling = _spelling(a)
    return a == b or (spelling is not None and spelling == _spelling(b))


def _spelling(dim: Dim) -> Counter[tuple[str, ...]] | None:
    """The factor of each product of names."""
    if not isinstance(dim, Size):
        return None
    terms = Counter[tuple[str, ...]]()
    for product, factor in dim.terms:
        names = []
        for atom in product:
            if not isinstance(atom, Symbol) or not atom.name:
                return None
            if any(root.name != atom.name for root in atom.roots):
                return None
            names.append(atom.name)
        terms[tuple(sorted(names))] += factor
    return terms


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
