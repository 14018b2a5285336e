"""Shorten chains of reshapes and transposes by following each axis through them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.nodes.reshape import (
    Rearrangement,
    Reshape,
    Squeeze,
    Transpose,
    Unsqueeze,
)
from onnx_import.ir.passes.cleanup.views import reshaped, target_of
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

MAX_MOVES = 6

Move = Rearrangement | Transpose
Groups = list[list[int]]  # for each axis, the axes of the chain's source that it holds


def moves_before(value: Value, rewriter: Rewriter) -> list[Move]:
    """The moves that lead to `value` and to nothing else, first to last."""
    moves: list[Move] = []
    while len(moves) < MAX_MOVES and isinstance(node := rewriter.local(value), Move):
        moves.insert(0, node)
        value = node.x
    return moves


@RULES.on(Squeeze)
def unit_axes_of_reshape(node: Squeeze, rewriter: Rewriter) -> Replacement:
    inner, axes = rewriter.local(node.x), node.axes and node.axes.ints
    if not isinstance(inner, Reshape) or not axes or not (target := target_of(inner)):
        return None
    dropped = {node.x.axis(axis) for axis in axes}
    if any(target[axis] != 1 for axis in dropped):
        return None
    kept = [dim for axis, dim in enumerate(target) if axis not in dropped]
    return inner.replace(shape=constant(kept), zero_copies=False)


@RULES.on(Rearrangement, Transpose)
def chain_of_moves(node: Move, rewriter: Rewriter) -> Replacement:
    """A chain that splits no axis is at most one transposition and one reshape."""
    moves = [*moves_before(node.x, rewriter), node]
    for first in range(len(moves) - 1):
        if (result := _shortened(moves[first:], rewriter)) is not None:
            return result
    return None


def _shortened(moves: Sequence[Move], rewriter: Rewriter) -> Node | Value | None:
    x, shape = moves[0].x, moves[-1].output.shape
    if x.data or not x.shape or 0 in x.shape or shape is None:
        return None
    groups: Groups | None = [[axis] for axis in range(len(x.shape))]
    for move in moves:
        groups = groups and _after(move, groups, x.shape)
    if not groups:
        return None
    perm = tuple(itertools.chain(*groups))
    if all(len(group) == 1 for group in groups):
        return Transpose(x=x, perm=perm)
    if not any(isinstance(move, Transpose) for move in moves):
        return None
    # A split into one head stays, so that it looks like the splits into several.
    keeps_order = list(perm) == sorted(perm) and not isinstance(moves[0], Reshape)
    if len(moves) == 2 and not keeps_order:
        return None
    moved = rewriter.add(Transpose(x=x, perm=perm))
    added = [axis for axis, group in enumerate(groups) if not group]
    merged = sum(len(group) > 1 for group in groups)
    if not merged:
        return Unsqueeze(x=moved, axes=constant(added))
    if merged == 1 and not added:
        return reshaped(moved, shape, rewriter, is_relative=True)
    # Any other Reshape would build in sizes that the chain left open.
    target = target_of(moves[-1]) if isinstance(moves[-1], Reshape) else None
    return None if target is None else reshaped(moved, target, rewriter)


def _after(move: Move, groups: Groups, sizes: Sequence[Dim]) -> Groups | None:
    """Even an axis of size 1 is followed, since a caller may pass a longer one."""
    shape = move.output.shape
    if shape is None:
        return None
    match move:
        case Transpose():
            return [groups[axis] for axis in move.perm or ()]
        case Unsqueeze() if (axes := move.axes.ints) is not None:
            added, rest = {move.output.axis(axis) for axis in axes}, iter(groups)
            return [[] if axis in added else next(rest) for axis in range(len(shape))]
        case Squeeze(axes=Value(ints=list(axes))):
            dropped = {move.x.axis(axis) for axis in axes}
            if any(groups[axis] for axis in dropped):
                return None
            return [group for axis, group in enumerate(groups) if axis not in dropped]
    return _filled(shape, list(itertools.chain(*groups)), sizes)


def _filled(
    shape: Sequence[Dim], axes: list[int], sizes: Sequence[Dim]
) -> Groups | None:
    """The runs of `axes` that make up `shape`, unless it splits one of them."""
    groups: Groups = []
    for dim in shape:
        group = [axes.pop(0)] if axes and sizes[axes[0]] == dim else []
        while math.prod(sizes[axis] for axis in group) != dim:
            if not axes:
                return None
            group.append(axes.pop(0))
        groups.append(group)
    return None if axes else groups
