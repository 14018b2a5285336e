"""Shorten chains of operators that only move elements, within one module."""

from __future__ import annotations

from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import symbols
from onnx_import.ir.nodes.constants import Full
from onnx_import.ir.nodes.fused import Roll, Stack
from onnx_import.ir.nodes.reshape import (
    Rearrangement,
    Reshape,
    Squeeze,
    Unsqueeze,
)
from onnx_import.ir.nodes.slicing import Concat, Cut, Gather, Slice
from onnx_import.ir.passes.cleanup.views import (
    new_symbols,
    target_of,
    without_reshape,
)
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


def _only_cut(node: object) -> Cut | None:
    """The cut of a Slice that takes a run along one axis."""
    cuts = node.cuts() if isinstance(node, Slice) else None
    return cuts[0] if cuts and len(cuts) == 1 and cuts[0].step == 1 else None


@RULES.on(Rearrangement)
def reshape_chain(node: Rearrangement, rewriter: Rewriter) -> Replacement:
    inner = rewriter.local(node.x)
    if not isinstance(inner, Rearrangement | Full):
        return None
    target = target_of(node)
    if target is None or (new_symbols(inner) | new_symbols(node)) & {*symbols(target)}:
        return None
    if isinstance(inner, Full):
        is_certain = tuple(target) == node.output.shape
        return inner.replace(shape=constant(target)) if is_certain else None
    if simpler := without_reshape(inner.x, target):
        return simpler
    if isinstance(node, Reshape) or node.output.static_shape is not None:
        return Reshape(x=inner.x, shape=constant(target), zero_copies=False)
    return None


@RULES.on(Squeeze)
def slice_as_index(node: Squeeze, rewriter: Rewriter) -> Replacement:
    inner, axes = rewriter.local(node.x), node.axes and node.axes.ints
    cut = _only_cut(inner)
    if not isinstance(inner, Slice) or cut is None or not axes:
        return None
    index = cut.start or 0
    if [node.x.axis(axis) for axis in axes] != [cut.axis] or not isinstance(index, int):
        return None
    if cut.stop != (index + 1 or None):
        return None
    return Gather(x=inner.x, indices=constant(index), axis=cut.axis)


@RULES.on(Slice)
def slice_chain(node: Slice, rewriter: Rewriter) -> Replacement:
    inner = rewriter.local(node.x)
    if not isinstance(inner, Slice) or inner.x.rank is None:
        return None
    first, second = inner.cuts(), node.cuts()
    if not first or not second:
        return None
    cuts = first + second
    if len({cut.axis for cut in cuts}) < len(cuts) or any(c.step < 0 for c in cuts):
        return None
    bounds = [bound for cut in second for bound in (cut.start, cut.stop)]
    if not new_symbols(inner).isdisjoint(symbols(bounds)):
        return None
    return sliced(inner.x, cuts)


def sliced(x: Value, cuts: list[Cut]) -> Slice:
    """A Slice that makes these forward cuts."""
    return Slice(
        x=x,
        starts=constant([cut.start or 0 for cut in cuts]),
        ends=constant([2**63 - 1 if cut.stop is None else cut.stop for cut in cuts]),
        axes=constant([cut.axis for cut in cuts]),
        steps=constant([cut.step for cut in cuts]),
    )


@RULES.on(Concat)
def adjacent_runs(node: Concat, rewriter: Rewriter) -> Replacement:
    """Neighbouring slices of one tensor are joined again."""
    pieces = [n for n in map(rewriter.producer, node.parts) if isinstance(n, Slice)]
    if len(pieces) < len(node.parts) or len({piece.x for piece in pieces}) != 1:
        return None
    x, indices = pieces[0].x, list[range]()
    if x.shape is None or not isinstance(size := x.dim(node.axis), int):
        return None
    for cut in map(_only_cut, pieces):
        run = cut.fixed(size) if cut and cut.axis == x.axis(node.axis) else None
        if not run or (indices and indices[-1].stop != run.start):
            return None
        indices.append(run)
    return sliced(x, [Cut(x.axis(node.axis), indices[0].start, indices[-1].stop, 1)])


@RULES.on(Concat)
def roll(node: Concat, rewriter: Rewriter) -> Replacement:
    if len(node.parts) != 2:
        return None
    tail, head = map(rewriter.local, node.parts)
    if not (isinstance(tail, Slice) and isinstance(head, Slice) and tail.x is head.x):
        return None
    x, cut = tail.x, _only_cut(tail)
    if cut is None or x.shape is None or cut.axis != x.axis(node.axis):
        return None
    split, size = cut.start, x.shape[cut.axis]
    # Slices stop at the edge where a roll wraps around, so the size must be known.
    if not (isinstance(split, int) and isinstance(size, int) and abs(split) < size):
        return None
    if cut.stop is not None or _only_cut(head) != Cut(cut.axis, None, split, 1):
        return None
    inner = rewriter.producer(x)
    if isinstance(inner, Roll) and rewriter.reads[x] == 2:
        if inner.origin.scope == node.origin.scope:
            return inner.replace(
                shifts=(*inner.shifts, -split), axes=(*inner.axes, cut.axis)
            )
    return Roll(x=x, shifts=(-split,), axes=(cut.axis,))


@RULES.on(Concat)
def stack(node: Concat, rewriter: Rewriter) -> Replacement:
    if not node.output.rank or node.output.dtype.numpy.kind == "O":
        return None
    parts = []
    for part in node.parts:
        inner = rewriter.local(part)
        if not isinstance(inner, Unsqueeze) or part.rank is None:
            return None
        if [part.axis(axis) for axis in inner.axes.ints or ()] != [
            part.axis(node.axis)
        ]:
            return None
        parts.append(inner.x)
    return Stack(parts=tuple(parts), axis=node.axis)
