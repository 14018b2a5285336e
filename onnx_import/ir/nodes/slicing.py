"""Taking tensors apart along their axes, and joining them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.limits import MAX_FOLDED_ELEMENTS
from onnx_import.ir.core.shapes import length, most_certain, require_same_length
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.reshape import Shape
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

UNBOUNDED = 2**31 - 1  # exporters write "to the end" as this or more
TF_UNBOUNDED = 10**9  # tf2onnx writes it as exactly this


class Concat(Node):
    takes_any_type = True
    gives_new_tensor = True

    parts: tuple[Value, ...]
    axis: int

    def fold(self) -> Value | None:
        if len(self.parts) == 1:
            return self.parts[0]
        known = [part.known for part in self.parts if part.known is not None]
        if (
            len(known) < len(self.parts)
            or sum(a.size for a in known) > MAX_FOLDED_ELEMENTS
        ):
            return None
        return constant(np.concatenate(known, self.axis), self.parts[0].dtype)

    def infer(self) -> TensorType:
        dtype = self.parts[0].dtype
        ranked = [part for part in self.parts if part.shape is not None]
        if not ranked:
            return TensorType(dtype)
        axis = ranked[0].axis(self.axis)
        shapes = [part.shape or () for part in ranked]
        columns = list(zip(*shapes))
        fixed = [{d for d in column if isinstance(d, int)} for column in columns]
        clash = any(len(found) > 1 for i, found in enumerate(fixed) if i != axis)
        if clash or len(set(map(len, shapes))) > 1:
            operands = " and ".join(map(repr, ranked))
            raise InvalidModelError(f"operands {operands} differ outside axis {axis}")
        shape: list[Dim | None] = [most_certain(column) for column in columns]
        total = sum(columns[axis])
        is_simple = not isinstance(total, Size) or total.weight <= 4
        shape[axis] = total if is_simple and len(ranked) == len(self.parts) else None
        return tensor_type(dtype, shape)


@builder("Concat")
def concat(raw: RawNode) -> Concat:
    axis = raw.int("axis", 1) if raw.version < 4 else raw.int("axis")
    parts = raw.variadic()
    # PyTorch lets an empty vector stand in for "nothing yet", whatever the rank.
    filled = tuple(part for part in parts if part.shape != (0,))
    return Concat(parts=filled or parts, axis=axis)


class Cut(NamedTuple):
    """One axis of a Slice, with Python's meaning for None."""

    axis: int
    start: Dim | None
    stop: Dim | None
    step: int

    def fixed(self, size: int) -> range | None:
        """The indices taken from an axis of `size`, if the bounds are numbers."""
        start, stop = self.start, self.stop
        if isinstance(start, Size) or isinstance(stop, Size):
            return None
        if self.step < 0 and start is not None and start < -size:
            start = 0  # ONNX clamps to the first element, Python to before it
        return range(size)[start : stop : self.step]

    def length(self, size: Dim) -> Dim | None:
        if isinstance(size, int) and (indices := self.fixed(size)) is not None:
            return len(indices)
        if self.start is None and abs(self.step) == 1:
            if self.stop is None or (self.step == 1 and self.stop == size):
                return size
        if self.step == 1:
            start, stop = self.start or 0, size if self.stop is None else self.stop
            if all(map(sizes.is_nonnegative, (start, stop - start, size - stop))):
                return stop - start
        return None


def _clamped(bound: Dim) -> Dim:
    """torch warns of bounds near the limits of int64."""
    return bound if isinstance(bound, Size) else max(-UNBOUNDED, min(bound, UNBOUNDED))


class Slice(Node):
    x: Value
    starts: Value
    ends: Value
    axes: Value | None
    steps: Value | None

    def fixed_axes(self) -> list[int] | None:
        if self.axes is not None:
            return self.axes.ints
        count = length(self.starts)
        return None if count is None else list(range(count))

    def fixed_steps(self, count: int) -> list[int] | None:
        return [1] * count if self.steps is None else self.steps.ints

    def cuts(self) -> list[Cut] | None:
        """The axes that are really cut, if no bound depends on a tensor's contents."""
        starts, ends, axes = self.starts.dims, self.ends.dims, self.fixed_axes()
        steps = self.fixed_steps(len(axes or ()))
        if starts is None or ends is None or axes is None or steps is None:
            return None
        require_same_length(starts=starts, ends=ends, axes=axes, steps=steps)
        cuts = []
        for axis, start, stop, step in zip(axes, starts, ends, steps):
            if step == 0:
                raise InvalidModelError("a step cannot be 0")
            is_open = isinstance(stop, int) and (
                stop * step > 0
                and abs(stop) >= UNBOUNDED
                or stop in (UNBOUNDED, 2**63 - 1)
                or (stop == TF_UNBOUNDED and step > 0)
            )
            size = self.x.shape[self.x.axis(axis)] if self.x.shape else None
            from_edge = start == (0 if step > 0 else -1) or (
                isinstance(start, int) and start * step < 0 and abs(start) >= UNBOUNDED
            )
            from_edge |= step > 0 and isinstance(size, Size) and start == -size
            cut = Cut(
                self.x.axis(axis),
                None if from_edge else _clamped(start),
                None if is_open else _clamped(stop),
                max(-UNBOUNDED, min(step, UNBOUNDED)),
            )
            # Only the first block of a decoder can tell that its past and new keys fill
            # the mask. It keeps the cut, so that it has the code of the others.
            is_sum = len(set(sizes.symbols([cut.stop]))) > 1
            keeps_all = cut[1:3] == (None, None) or (
                size is not None and cut.length(size) == size and not is_sum
            )
            if step != 1 or not keeps_all:
                cuts.append(cut)
        return cuts

    def fold(self) -> Value | None:
        cuts, known = self.cuts(), self.x.known
        if cuts == []:
            return self.x
        if cuts is None or known is None:
            return None
        for cut in cuts:
            if (indices := cut.fixed(known.shape[cut.axis])) is None:
                return None
            known = known.take(np.array(indices, int), cut.axis)
        return constant(known, self.x.dtype)

    def infer(self) -> TensorType:
        bounds = filter(None, (self.starts, self.ends, self.axes, self.steps))
        if len({length(bound) for bound in bounds} - {None}) > 1:
            raise InvalidModelError("it needs as many starts, ends, axes and steps")
        x, cuts, axes = self.x, self.cuts(), self.fixed_axes()
        if x.shape is None:
            return TensorType(x.dtype)
        shape: list[Dim | None] = list(x.shape)
        if cuts is None:
            for axis in range(len(shape)) if axes is None else axes:
                shape[x.axis(axis)] = None
        for cut in cuts or ():
            shape[cut.axis] = cut.length(x.shape[cut.axis])
        return tensor_type(x.dtype, shape)


@builder("Slice")
def slice_node(raw: RawNode) -> Slice:
    return Slice(
        x=raw.input(0),
        starts=raw.parameter("starts", 1) or raw.input(1),
        ends=raw.parameter("ends", 2) or raw.input(2),
        axes=raw.parameter("axes", 3),
        steps=raw.optional(4),
    )


class Gather(Node):
    takes_any_type = True

    x: Value
    indices: Value
    axis: int

    @property
    def gives_new_tensor(self) -> bool:
        """One index, or a run of them, is a view."""
        return bool(self.indices.rank) and self.indices.ints is None

    def fold(self) -> Value | None:
        known, indices = self.x.known, self.indices.array
        if indices is None:
            return None
        source = self.x.producer
        if isinstance(source, Shape) and (source.start, source.end) == (0, None):
            dims = [source.x.dim(int(axis)) for axis in indices.flat]
            return constant(np.array(dims, object).reshape(indices.shape))
        if known is None or known.size * indices.size > MAX_FOLDED_ELEMENTS:
            return None
        size = known.shape[self.axis]
        if ((indices < -size) | (indices >= size)).any():
            raise InvalidModelError(f"an index is out of range for {self.x!r}")
        taken = known.take(indices, self.axis)
        return constant(np.asarray(taken, known.dtype), self.x.dtype)

    def infer(self) -> TensorType:
        x, indices = self.x, self.indices
        if not indices.dtype.is_integer:
            raise InvalidModelError(f"indices {indices!r} must be integers")
        if x.shape is None or indices.shape is None:
            return TensorType(x.dtype)
        axis = x.axis(self.axis)
        return TensorType(x.dtype, x.shape[:axis] + indices.shape + x.shape[axis + 1 :])


@builder("Gather")
def gather(raw: RawNode) -> Gather:
    return Gather(x=raw.input(0), indices=raw.input(1), axis=raw.int("axis"))


def slice_axis(
    raw: RawNode,
    x: Value,
    axis: int,
    start: Dim,
    stop: Dim | None = None,
    step: int = 1,
) -> Value:
    bounds = start, np.iinfo(np.int64).max if stop is None else stop, axis, step
    return raw.op("Slice", x, *(constant([bound]) for bound in bounds))
