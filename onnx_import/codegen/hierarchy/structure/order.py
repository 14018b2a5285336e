"""Put the statements of like modules in like order, whatever the exporter's was."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.schedule import dependencies
from onnx_import.codegen.hierarchy.structure.parts import Part
from onnx_import.codegen.python.statements import Block

T = TypeVar("T")


def follow_wiring(block: Block, groups: list[Part], flow: Dataflow) -> None:
    """Within each group, finish one operand before starting on the next."""
    wanted = list(range(len(block)))
    position = {statement: index for index, statement in enumerate(block)}
    for part in groups:
        indices = [position[s] for leaf in _depth_first(part) for s in leaf.statements]
        for slot, index in zip(sorted(indices), indices):
            wanted[slot] = index
    if wanted == sorted(wanted):
        return
    edges = dependencies(block, flow)
    slots = {index: slot for slot, index in enumerate(wanted)}
    order = _sources_first(wanted, lambda i: sorted(edges[i], key=slots.__getitem__))
    block[:] = [block[index] for index in order]


def _depth_first(part: Part) -> Iterator[Part]:
    inside = set(part.leaves)
    read = {source for leaf in part.leaves for source in leaf.inputs}
    ends = sorted(inside - read, key=lambda leaf: leaf.order)
    return _sources_first(ends, lambda leaf: [x for x in leaf.inputs if x in inside])


def _sources_first(items: list[T], sources: Callable[[T], list[T]]) -> Iterator[T]:
    """Each item once, after all that it needs."""
    visited: set[T] = set()
    pending = [(item, False) for item in reversed(items)]
    while pending:
        item, is_ready = pending.pop()
        if is_ready:
            yield item
        elif item not in visited:
            visited.add(item)
            pending += [(item, True), *((x, False) for x in reversed(sources(item)))]
