"""Which fixed sizes of the inputs a graph has built in.

Each fixed axis is followed through the nodes' own type inference, under a symbol. Its size
is built in where a node is sure to fail on another, or to mix elements up. Where the trail
is lost nothing is claimed, since the graph may well be right for other sizes.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.shapes import divides
from onnx_import.ir.core.sizes import Dim, Size, roots, unknown
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.pooling import Pool
from onnx_import.ir.nodes.reshape import Reshape, Squeeze
from onnx_import.ir.nodes.resize import Resize
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice

# These change the size of an axis of `x`, and leave it in its place.
Resizing = Conv | ConvTranspose | Pool | Pad | Slice | Resize


class BuiltInSize(NamedTuple):
    """The sizes that an axis may have. Several can give the same after a strided layer."""

    input: Value
    axis: int
    least: int
    most: int | None


class BuiltInSizes(NamedTuple):
    sizes: Sequence[BuiltInSize] = ()
    merges_samples: bool = False  # the graph would run on a batch, and give one sample

    @property
    def has_batch(self) -> bool:
        return any(_is_batch(size.input, size.axis) for size in self.sizes)


def find_built_in_sizes(graph: Graph) -> BuiltInSizes:
    """Subgraphs are left out, since they may not run."""
    tracer = _Tracer(graph.inputs)
    for node in graph.nodes:
        tracer.visit(node)
    merged = [
        trail
        for value in graph.outputs
        for axis, trail in tracer.trails(value).items()
        if trail.is_batch and axis > 0 and value.dim(axis) != 1
    ]
    for trail in merged:
        tracer.require(trail)
    return BuiltInSizes(list(tracer.found.values()), bool(merged))


def _is_batch(value: Value, axis: int) -> bool:
    return axis == 0 and value.dim(0) == 1 and (value.rank or 0) > 1


class _Trail(NamedTuple):
    """An axis of an input, and the nodes that have changed its size on the way."""

    input: Value
    axis: int
    steps: tuple[tuple[Resizing, int], ...] = ()

    @property
    def is_batch(self) -> bool:
        return _is_batch(self.input, self.axis)

    def size_for(self, size: int) -> int:
        """The size at the trail's end for this one at its start; 0 if it is too small."""
        for node, axis in self.steps:
            shape = list(node.x.shape or ())
            shape[axis] = size
            found = _inferred(
                node.replace(x=Value(TensorType(node.x.dtype, tuple(shape))))
            )
            if not found or not isinstance(result := found[0][axis], int):
                return 0
            size = result
        return size

    def as_declared(self) -> BuiltInSize:
        size = self.input.dim(self.axis)
        assert isinstance(size, int)
        sizes, wanted = range(2 * size + 1), self.size_for(size)
        least = bisect.bisect_left(sizes, wanted, 1, size, key=self.size_for)
        most = bisect.bisect_right(sizes, wanted, size, key=self.size_for) - 1
        return BuiltInSize(
            self.input, self.axis, least, None if most == sizes[-1] else most
        )


def _inferred(node: Node) -> list[Sequence[Dim | None]]:
    """The shape of each output, as far as the node tells."""
    try:
        types = node.infer()
    except (InvalidModelError, UnsupportedError):
        return []
    listed = types if isinstance(types, Sequence) else [types]
    return [type.shape or () if isinstance(type, TensorType) else () for type in listed]


class _Tracer:
    def __init__(self, inputs: Sequence[Value]) -> None:
        self.found: dict[tuple[Value, int], BuiltInSize] = {}
        self._required: set[_Trail] = set()
        self._trails: dict[Dim, _Trail] = {}  # by the symbol that stands for the size
        self._twins: dict[Value, Value] = {}  # the same value, with such symbols
        for value in inputs:
            fixed = [
                a
                for a, dim in enumerate(value.shape or ())
                if isinstance(dim, int) and dim
            ]
            self._mark(
                value, {axis: self._start(_Trail(value, axis)) for axis in fixed}
            )

    def _start(self, trail: _Trail) -> Size:
        symbol = unknown()
        self._trails[symbol] = trail
        return symbol

    def _mark(self, value: Value, symbols: dict[int, Dim]) -> None:
        if symbols:
            shape = tuple(
                symbols.get(a, dim) for a, dim in enumerate(value.shape or ())
            )
            self._twins[value] = Value(TensorType(value.dtype, shape))

    def _symbols(self, value: Value) -> dict[int, Dim]:
        shape = self._twins[value].shape if value in self._twins else None
        return {
            axis: dim for axis, dim in enumerate(shape or ()) if dim in self._trails
        }

    def trails(self, value: Value) -> dict[int, _Trail]:
        return {axis: self._trails[dim] for axis, dim in self._symbols(value).items()}

    def require(self, trail: _Trail) -> None:
        """The size at the end of the trail is built in."""
        if trail in self._required:
            return
        self._required.add(trail)
        size, key = trail.as_declared(), (trail.input, trail.axis)
        if earlier := self.found.get(key):
            limits = [most for most in (size.most, earlier.most) if most is not None]
            size = BuiltInSize(
                *key, max(size.least, earlier.least), min(limits, default=None)
            )
        if (size.least, size.most) != (1, None):
            self.found[key] = size

    def visit(self, node: Node) -> None:
        if node.subgraphs or self._twins.keys().isdisjoint(node.inputs):
            return
        if isinstance(node, Reshape):
            return self._reshape(node)
        for trail in self._fixed_by(node):
            self.require(trail)
        twin = node.with_inputs(lambda value: self._twins.get(value, value))
        for output, shape in zip(node.outputs, _inferred(twin)):
            if len(shape) == output.rank:
                found = {
                    a: self._successor(node, a, dim) for a, dim in enumerate(shape)
                }
                self._mark(
                    output, {a: dim for a, dim in found.items() if dim is not None}
                )

    def _fixed_by(self, node: Node) -> list[_Trail]:
        """The axes that a node removes, and a batch that it cuts or joins to a constant."""
        match node:
            case Squeeze(axes=Value(ints=list(axes))):
                return self._on_axes(node.x, axes)
            case Gather() if node.indices.dims is not None:
                trails = self._on_axes(node.x, [node.axis])
            case Slice():
                trails = self._on_axes(node.x, [cut.axis for cut in node.cuts() or ()])
            case Concat() if any(part.data for part in node.parts):
                trails = [
                    trail
                    for part in node.parts
                    for axis, trail in self.trails(part).items()
                    if axis != part.axis(node.axis)
                ]
            case _:
                return []
        return [trail for trail in trails if trail.is_batch]

    def _on_axes(self, value: Value, axes: Sequence[int]) -> list[_Trail]:
        return [t for a, t in self.trails(value).items() if a in map(value.axis, axes)]

    def _successor(self, node: Node, axis: int, dim: Dim | None) -> Dim | None:
        """The symbol for an axis of a result, of which inference gave `dim`."""
        if isinstance(dim, int):
            return None
        if dim in self._trails:
            return dim
        if isinstance(node, Resizing) and (trail := self.trails(node.x).get(axis)):
            if not trail.is_batch and isinstance(node.output.dim(axis), int):
                return self._start(trail._replace(steps=(*trail.steps, (node, axis))))
        sources = sorted(roots([dim or 0]), key=lambda symbol: symbol.key)
        traced = [symbol for symbol in map(Size.of, sources) if symbol in self._trails]
        if not isinstance(
            node, Binary | Where
        ):  # a batch is followed into a longer axis
            traced = [symbol for symbol in traced if self._trails[symbol].is_batch]
        return next(iter(traced), None)

    def _reshape(self, node: Reshape) -> None:
        old, new, target = node.x.shape, node.output.shape, node.shape.dims
        if old is None or new is None or target is None:
            return
        free = target.index(-1) if -1 in target else None
        symbols: dict[int, Dim] = {}
        for axis, symbol in self._symbols(node.x).items():
            trail, kept = self._trails[symbol], _kept_place(old, new, axis)
            if node.may_regroup and (kept is not None or _is_merged(old, new, axis)):
                place = kept
            elif trail.is_batch:
                is_lost = free is None or (old[axis] == 1 and 1 in target[:free])
                if is_lost or not _is_within(old, new, axis, free):
                    self.require(trail)
                place = free
            elif free is not None and _is_within(old, new, axis, free):
                place = free if kept == free else None
            else:
                # Without a -1, merged axes fail loudly unless their product is right.
                if (
                    free is not None
                    or not _is_merged(old, new, axis)
                    or kept is not None
                ):
                    self.require(trail)
                place = None
            if place is not None and (trail.is_batch or place not in symbols):
                symbols[place] = symbol
        self._mark(node.output, symbols)


def _kept_place(old: Sequence[Dim], new: Sequence[Dim], axis: int) -> int | None:
    """The axis of the new shape that has the same size, after as many elements."""
    wanted = math.prod(old[:axis]), old[axis]
    return next(
        (a for a, dim in enumerate(new) if (math.prod(new[:a]), dim) == wanted), None
    )


def _is_merged(old: Sequence[Dim], new: Sequence[Dim], axis: int) -> bool:
    """Whether the whole axis lies in one axis of the new shape."""
    return any(
        divides(new[:place], old[:axis]) and divides(new[place + 1 :], old[axis + 1 :])
        for place in range(len(new))
    )


def _is_within(
    old: Sequence[Dim], new: Sequence[Dim], axis: int, place: int | None
) -> bool:
    """Whether a longer `axis` would make the new shape longer at `place`, and only there."""
    if place is None or not divides(new[:place], old[: axis + 1]):
        return False
    following = math.prod(new[place + 1 :])
    reaches_it = divides([following], old[axis:]) and (
        old[axis] == 1 or following != math.prod(old[axis:])
    )
    return reaches_it and (
        old[axis] == 1 or math.prod(new[:place]) != math.prod(old[: axis + 1])
    )
