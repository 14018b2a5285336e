"""Index tensors that only stand for slices, and masks that went through NonZero."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from onnx_import.ir.analysis.uniform import fill_of
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import (
    Dim,
    Formula,
    Size,
    are_declared_equal,
    is_nonnegative,
)
from onnx_import.ir.core.types import tensor_type
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.constants import Full, Range
from onnx_import.ir.nodes.fused import (
    MaskedAssignment,
    MaskedSelection,
    SliceAssignment,
)
from onnx_import.ir.nodes.indexing import GatherND, NonZero, ScatterElements, ScatterND
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Squeeze, Transpose
from onnx_import.ir.nodes.slicing import Concat, Cut, Gather, Slice
from onnx_import.ir.nodes.splitting import Tile
from onnx_import.ir.passes.cleanup.layout import sliced
from onnx_import.ir.passes.cleanup.views import reshaped
from onnx_import.ir.passes.pattern import operand_orders
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

INDEX = 0  # the step of a Cut that takes the one element at its start


def _elements(value: Value) -> Value:
    """An earlier value with the same elements in the same order."""
    while isinstance(value.producer, Rearrangement):
        value = value.producer.x
    return value


def _slice_stop(stop: Dim, size: Dim) -> Dim | None:
    """A slice ends with its axis anyway."""
    atom = stop.atom if isinstance(stop, Size) else None
    if isinstance(atom, Formula) and atom.op == "min" and size in atom.args:
        return atom.args[1 - atom.args.index(size)]
    return None if stop == size else stop


def _as_cut(indices: Value, x: Value, axis: int) -> Cut | None:
    """The run of an axis that `indices` lists in order."""
    indices, size = _elements(indices), x.dim(axis)
    source, listed = indices.producer, indices.dims
    if isinstance(source, Full):
        listed = source.fill.dims if indices.static_shape == (1,) else None
    if listed and len(listed) == 1:
        return Cut(axis, -1 if listed[0] == size - 1 != 0 else listed[0], None, INDEX)
    if listed and indices.ints:
        first, *_, last = numbers = indices.ints
        step = numbers[1] - first
        is_even = all(b - a == step for a, b in itertools.pairwise(numbers))
        if first < 0 or step < 1 or not is_even:
            return None
        return Cut(axis, first or None, None if last + 1 == size else last + 1, step)
    if isinstance(source, Range) and source.start.dims and source.limit.dims:
        (start,), (stop,), delta = (
            source.start.dims,
            source.limit.dims,
            source.delta.scalar,
        )
        if delta and delta > 0 and is_nonnegative(start) and is_nonnegative(stop):
            return Cut(axis, start or None, _slice_stop(stop, size), delta)
    if isinstance(source, Slice) and isinstance(source.x.producer, Range):
        cuts = source.cuts()
        if _as_cut(source.x, x, axis) == (axis, None, None, 1) and cuts:
            return cuts[0]._replace(axis=axis) if cuts[0].step > 0 else None
    return None


def _unexpanded(value: Value) -> tuple[Value, tuple[Dim, ...] | None]:
    """What an index was before it was broadcast, and its shape then."""
    source = _elements(value).producer
    if isinstance(source, Expand) and source.output.shape == (value.shape or ())[:-1]:
        return source.x, source.x.shape
    return value, value.shape and value.shape[:-1]


def _grid_cuts(indices: Value, x: Value) -> list[Cut] | None:
    """One cut for each leading axis of `x`, if the indices list their product in order."""
    if x.shape is None or not indices.shape:
        return None
    grid, source = indices.shape[:-1], indices.producer
    if indices.shape[-1] == 1:
        columns = [_unexpanded(indices)]
    elif isinstance(source, Concat) and indices.axis(source.axis) == len(grid):
        columns = [_unexpanded(part) for part in source.parts if part.dim(-1) == 1]
    elif indices.array is not None:
        columns = _stored_columns(indices)
    else:
        return None
    if len(columns) != indices.shape[-1] or len(columns) > len(x.shape):
        return None
    cuts, spanned = [], []
    for axis, (column, shape) in enumerate(columns):
        if shape is None or (cut := _as_cut(column, x, axis)) is None:
            return None
        long = [
            (i, dim) for i, dim in enumerate(shape, len(grid) - len(shape)) if dim != 1
        ]
        if len(long) > 1:
            return None
        spanned += long
        cuts.append(cut)
    is_product = spanned == [(i, dim) for i, dim in enumerate(grid) if dim != 1]
    return cuts if is_product else None


def _stored_columns(indices: Value) -> list[tuple[Value, tuple[Dim, ...] | None]]:
    """Each coordinate of a constant grid, without the axes along which it repeats."""
    assert indices.array is not None
    columns: list[tuple[Value, tuple[Dim, ...] | None]] = []
    for column in np.moveaxis(indices.array, -1, 0) if indices.array.size else ():
        short = _without_repeats(column)
        columns.append((short, short.shape))
    return columns


def _without_repeats(array: np.ndarray) -> Value:
    for axis in range(array.ndim):
        if (array == (first := array.take([0], axis))).all():
            array = first
    return constant(np.asarray(array))


def _is_whole(cut: Cut) -> bool:
    return cut[1:] == (None, None, 1)


def _spans_one_axis_each(indices: Value, cuts: Sequence[Cut]) -> bool:
    """Whether the grid has one long axis for each cut that is no single index."""
    lengths = [dim for dim in (indices.shape or ())[:-1] if dim != 1]
    return len(lengths) == sum(cut.step != INDEX for cut in cuts)


def _bound(dim: Dim | None) -> Value | None:
    return None if dim is None else constant(dim)


def _assignment(x: Value, cuts: list[Cut], updates: Value) -> SliceAssignment | None:
    if x.dtype.numpy.kind not in "fib" and not x.dtype.is_trainable:
        return None
    if not (cuts := [cut for cut in cuts if not _is_whole(cut)]):
        return None
    return SliceAssignment(
        x=x,
        updates=updates,
        axes=tuple(cut.axis for cut in cuts),
        starts=tuple(_bound(cut.start) for cut in cuts),
        stops=tuple(_bound(cut.stop) for cut in cuts),
        steps=tuple(cut.step or None for cut in cuts),
    )


@RULES.on(ScatterND)
def slice_assignment(node: ScatterND, rewriter: Rewriter) -> Replacement:
    cuts = _grid_cuts(node.indices, node.x) if node.reduction == "none" else None
    if not cuts or not _spans_one_axis_each(node.indices, cuts):
        return None
    grid, updates = (node.indices.shape or ())[:-1], node.updates
    if units := [axis for axis, dim in enumerate(grid) if dim == 1]:
        updates = rewriter.add(Squeeze(x=updates, axes=constant(units)))
    return _assignment(node.x, cuts, updates)


def _before_repeating(indices: Value) -> Value:
    if (number := fill_of(indices)) is not None:
        return constant(int(number))
    if isinstance(indices.producer, Expand | Tile):
        return indices.producer.x
    if indices.array is not None and indices.array.size:
        return _without_repeats(indices.array)
    return indices


@RULES.on(ScatterElements)
def assignment_along_axis(node: ScatterElements, rewriter: Rewriter) -> Replacement:
    """Each line along the axis gets the same indices, as in Paddle's `x[:, a:b] = y`."""
    x, shape, axis = node.x, node.indices.shape, node.axis
    if node.reduction != "none" or x.shape is None or shape is None:
        return None
    line, count = _before_repeating(node.indices), shape[axis]
    if line.shape is None or shape != (*x.shape[:axis], count, *x.shape[axis + 1 :]):
        return None
    upright = tuple(count if i == axis else 1 for i in range(len(shape)))
    if (1,) * (len(shape) - len(line.shape)) + line.shape != upright:
        return None
    if (cut := _as_cut(line, x, axis)) is None:
        return None
    updates = node.updates
    if cut.step == INDEX:
        updates = rewriter.add(Squeeze(x=updates, axes=constant([axis])))
    return _assignment(x, [cut], updates)


@RULES.on(SliceAssignment)
def assignment_broadcasts(node: SliceAssignment, rewriter: Rewriter) -> Replacement:
    source = _elements(node.updates).producer
    if isinstance(source, Full):
        return node.replace(updates=source.fill)
    if isinstance(source, Expand) and source.x.rank == 0:
        return node.replace(updates=source.x)
    source = node.updates.producer
    if isinstance(source, Expand) and source.x.rank == node.updates.rank is not None:
        return node.replace(updates=source.x)
    return None


@RULES.on(Transpose)
def assignment_between_transposes(node: Transpose, rewriter: Rewriter) -> Replacement:
    """ScatterND reaches only leading axes, so the dynamo exporter moves one there."""
    inner, perm = rewriter.local(node.x), node.perm
    if not isinstance(inner, SliceAssignment) or None in inner.steps or not perm:
        return None
    moved = rewriter.producer(inner.x)
    if not isinstance(moved, Transpose) or not moved.perm:
        return None
    if [moved.perm[axis] for axis in perm] != list(range(len(perm))):
        return None
    axes, updates = tuple(moved.perm[axis] for axis in inner.axes), inner.updates
    if updates.rank != 0:
        updates = rewriter.add(Transpose(x=updates, perm=perm))
    return inner.replace(x=moved.x, updates=updates, axes=axes)


def _taken(
    x: Value, cuts: list[Cut], shape: Sequence[Dim], rewriter: Rewriter
) -> Value | None:
    """These cuts of `x` in `shape`, whose leading long axes are those of the cuts."""
    # Indices out of range are an error, so each run has its full length.
    lengths = [dim for dim in shape if dim != 1][: len(cuts)]
    if len(lengths) < len(cuts) or x.shape is None:
        return None
    if runs := [cut for cut in cuts if not _is_whole(cut)]:
        type = tensor_type(x.dtype, [*lengths, *x.shape[len(cuts) :]])
        x = rewriter.add(sliced(x, runs), type)
    return reshaped(x, shape, rewriter)


@RULES.on(GatherND)
def gathered_slices(node: GatherND, rewriter: Rewriter) -> Replacement:
    cuts = None if node.batch_dims else _grid_cuts(node.indices, node.x)
    if not cuts or node.output.shape is None or any(c.step == INDEX for c in cuts):
        return None
    if not _spans_one_axis_each(node.indices, cuts):
        return None
    return _taken(node.x, cuts, node.output.shape, rewriter)


@RULES.on(Gather)
def gathered_corner(node: Gather, rewriter: Rewriter) -> Replacement:
    """TorchScript writes `x[rows, columns]` as `x.flatten()[rows * width + columns]`.

    A column past the end reads from the next row, so none may be possible.
    """
    flat, total = rewriter.local(node.x), rewriter.local(node.indices)
    if not isinstance(flat, Rearrangement) or not isinstance(total, Binary):
        return None
    x, shape = flat.x, node.output.shape
    if total.op != "Add" or x.shape is None or len(x.shape) != 2 or shape is None:
        return None
    if node.axis != 0 or node.x.shape != (math.prod(x.shape), 1):
        return None
    for offsets, columns in operand_orders(total):
        scaled = offsets.producer
        if not isinstance(scaled, Binary) or scaled.op != "Mul":
            continue
        rows, cut = scaled.a, _as_cut(columns, x, 1)
        if scaled.b.dims != [x.shape[1]] or not cut or cut.step == INDEX:
            continue
        taken = _as_cut(rows, x, 0)
        if not taken or taken.step == INDEX or not _are_crossed(rows, columns):
            continue
        # In the last row, such a column is out of range, which is an error.
        to_end = taken.stop is None or are_declared_equal(taken.stop, x.shape[0])
        has_last_row = to_end and taken.step == 1
        if has_last_row or cut.stop is None or is_nonnegative(x.shape[1] - cut.stop):
            return _taken(x, [taken, cut], shape, rewriter)
    return None


def _are_crossed(rows: Value, columns: Value) -> bool:
    """Whether each has one long axis, and that of `rows` comes first."""
    first, second = (
        [axis for axis, dim in enumerate(v.shape or (), -(v.rank or 0)) if dim != 1]
        for v in (rows, columns)
    )
    return len(first) == len(second) == 1 and first < second


def _mask_behind(indices: Value, x: Value) -> Value | None:
    """The mask over the leading axes of `x` whose True positions `indices` lists."""
    moved = indices.producer
    if not isinstance(moved, Transpose) or moved.perm not in (None, (1, 0)):
        return None
    found = moved.x.producer
    if not isinstance(found, NonZero) or found.x.dtype is not DType.BOOL:
        return None
    shape = found.x.shape
    if x.dtype.numpy.kind not in "fib" or not shape or x.shape is None:
        return None
    return found.x if shape == x.shape[: len(shape)] else None


@RULES.on(GatherND)
def masked_selection(node: GatherND, rewriter: Rewriter) -> Replacement:
    mask = None if node.batch_dims else _mask_behind(node.indices, node.x)
    return mask and MaskedSelection(x=node.x, mask=mask)


@RULES.on(ScatterND)
def masked_assignment(node: ScatterND, rewriter: Rewriter) -> Replacement:
    mask = _mask_behind(node.indices, node.x) if node.reduction == "none" else None
    if mask is None:
        return None
    start = node.updates.producer
    if isinstance(start, Slice) and mask.rank == node.x.rank:
        if start.cuts() == [(0, None, node.indices.dim(0), 1)]:
            updates = _elements(start.x)
            return MaskedAssignment(x=node.x, mask=mask, updates=updates, flat=True)
    return MaskedAssignment(x=node.x, mask=mask, updates=node.updates, flat=False)
