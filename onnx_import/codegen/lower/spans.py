"""See through the slicing and joining by which exporters reorder a layer's weights."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.fused import Stack
from onnx_import.ir.nodes.reshape import Rearrangement
from onnx_import.ir.nodes.slicing import Concat, Slice

MAX_DEPTH = 6


class Span(NamedTuple):
    """A run of the flattened elements of a constant."""

    source: Value
    start: int
    stop: int


def spans_of(value: Value, depth: int = MAX_DEPTH) -> list[Span] | None:
    """The runs that make up a tensor, if it only regroups the rows of constants."""
    node, shape = value.producer, value.static_shape
    if value.data is not None:
        return [Span(value, 0, value.data.size)]
    if shape is None or not depth:
        return None
    if isinstance(node, Rearrangement):
        return spans_of(node.x, depth - 1)
    if isinstance(node, Concat | Stack) and math.prod(shape[: node.axis]) == 1:
        parts = [spans_of(part, depth - 1) for part in node.parts]
        return joined(part for part in parts if part) if all(parts) else None
    if isinstance(node, Slice) and (whole := node.x.static_shape):
        cuts, spans = node.cuts(), spans_of(node.x, depth - 1)
        if not (spans and cuts and len(cuts) == 1 and cuts[0].step == 1):
            return None
        axis = cuts[0].axis
        rows, width = cuts[0].fixed(whole[axis]), math.prod(whole[axis + 1 :])
        if rows and math.prod(whole[:axis]) == 1:
            return between(spans, rows.start * width, rows.stop * width)
    return None


def between(spans: list[Span], start: int, stop: int) -> list[Span]:
    """The runs that hold the elements from `start` to `stop` of the whole."""
    found, offset = [], 0
    for source, first, last in spans:
        low, high = max(first, first + start - offset), min(last, first + stop - offset)
        if low < high:
            found.append(Span(source, low, high))
        offset += last - first
    return found


def joined(parts: Iterable[list[Span]]) -> list[Span]:
    """One list, in which a run that continues the one before is merged with it."""
    merged: list[Span] = []
    for span in (span for part in parts for span in part):
        if merged and (merged[-1].source, merged[-1].stop) == span[:2]:
            span = span._replace(start=merged.pop().start)
        merged.append(span)
    return merged
