"""Operators that rearrange axes or read sizes."""

from __future__ import annotations

import math

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import (
    MAX_GENERATED,
    broadcast_shapes,
    length,
)
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.size_list import known_shape, known_sizes, size_list
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Rearrangement(Node):
    """Keeps the elements of `x` in their order."""

    takes_any_type = True

    x: Value

    def infer(self) -> TensorType:
        raise NotImplementedError

    def fold(self) -> Value | None:
        if self.x.known is None:
            return None
        shape = self.infer().shape
        if shape is None or not all(isinstance(dim, int) for dim in shape):
            return None
        if self.x.data and self.x.dtype.is_trainable:  # it may be a small weight
            return Value.of(self.x.data.reshape(shape), role=self.x.role)  # type: ignore[arg-type]
        return constant(self.x.known.reshape(shape), self.x.dtype)  # type: ignore[arg-type]


class Shape(Node):
    """Stays in the graph only where the rank is unknown."""

    takes_any_type = True

    x: Value
    start: int
    end: int | None

    def fold(self) -> Value | None:
        if self.x.shape is not None:
            return constant(list(self.x.shape[self.start : self.end]))
        if self.end == self.start + 1 != 0 or (self.start, self.end) == (-1, None):
            return constant([self.x.dim(self.start)])
        return None

    def infer(self) -> TensorType:
        if self.x.shape is not None or (self.start, self.end) != (0, None):
            return TensorType(DType.INT64, (None,))
        rank = self.x.probes.setdefault(None, sizes.unknown("rank"))
        return TensorType(DType.INT64, (rank,))


@builder("Shape")
def shape(raw: RawNode) -> Shape:
    return Shape(x=raw.input(0), start=raw.int("start", 0), end=raw.int("end", None))


class ElementCount(Node):
    takes_any_type = True

    x: Value

    def fold(self) -> Value | None:
        return None if self.x.shape is None else constant(math.prod(self.x.shape))

    def infer(self) -> TensorType:
        return TensorType(DType.INT64, ())


@builder("Size")
def size(raw: RawNode) -> ElementCount:
    return ElementCount(x=raw.input(0))


class Reshape(Rearrangement):
    shape: Value
    zero_copies: bool  # a size that is 0 at run time stands for the input's
    is_relative: bool = False  # it stands for nodes that had no sizes built in

    @property
    def may_regroup(self) -> bool:
        """Whether its code should merge or split axes, and leave the others unsaid."""
        dims = self.shape.dims or ()
        is_dynamic = self.is_relative or any(isinstance(dim, Size) for dim in dims)
        return is_dynamic and self.x.rank != len(dims)

    def infer(self) -> TensorType:
        x, target = self.x, known_sizes(self.shape)
        if target is None:
            return TensorType(x.dtype)
        if target.count(-1) > 1 or any(isinstance(d, int) and d < -1 for d in target):
            raise InvalidModelError(f"{target} is no shape")
        dims = [self._certain(axis, dim) for axis, dim in enumerate(target)]
        others = [dim for dim in dims if dim is not None]
        if x.shape is not None and len(others) >= len(dims) - 1:
            total, rest = math.prod(x.shape), math.prod(others)
            quotient = sizes.exact_quotient(total, rest)
            if isinstance(total, int) and isinstance(rest, int) and (total or rest):
                if quotient is None or (quotient != 1 and None not in dims):
                    raise InvalidModelError(f"{x!r} cannot take the shape {target}")
            # Beside a size of 0, the number of elements says nothing about the others.
            if None in dims and (-1 in target or sizes.is_nonzero(rest)):
                free = sizes.ratio(total, rest) if quotient is None else quotient
                dims[dims.index(None)] = free
        return tensor_type(x.dtype, dims)

    def _certain(self, axis: int, dim: Dim | None) -> Dim | None:
        """`dim` if it is sure to be the output's size: not -1, and not a 0 that copies."""
        if dim == 0 and self.zero_copies:
            return self.x.shape[axis] if self.x.shape else None
        if dim is None or (isinstance(dim, Size) and self.may_copy(axis, dim)):
            return None
        return dim if sizes.is_nonnegative(dim) else None

    def may_copy(self, axis: int, dim: Dim) -> bool:
        """Whether `dim` could be 0, and so copy a size, while `x` has elements."""
        shape = self.x.shape
        if not self.zero_copies or sizes.is_nonzero(dim):
            return False
        if shape is None:
            probed = self.x.probes.values()
            return not (
                sizes.is_product(dim) and sizes.roots([dim]) <= sizes.roots(probed)
            )
        if axis >= len(shape) or dim in shape:
            return False
        if any(sizes.exact_quotient(own, dim) is not None for own in shape):
            return False
        if sizes.are_declared_equal(shape[axis], dim) and -1 in (self.shape.dims or ()):
            return False  # should it be 0 after all, torch raises an error
        own = sizes.roots(d for d in shape if sizes.is_product(d))
        return not (sizes.is_product(dim) and sizes.roots([dim]) <= own)


@builder("Reshape")
def reshape(raw: RawNode) -> Reshape:
    """Limits: a size of 0 that was computed from an empty input's own sizes stays 0,
    as in PyTorch, and does not copy the size of another axis."""
    x, target = raw.input(0), raw.parameter("shape", 1) or raw.input(1)
    zero_copies = not raw.flag("allowzero")
    if zero_copies and (dims := target.dims) is not None and 0 in dims:
        target = constant([x.dim(i) if dim == 0 else dim for i, dim in enumerate(dims)])
    return Reshape(x=x, shape=size_list(raw, target), zero_copies=zero_copies)


class Flatten(Rearrangement):
    """To a matrix whose rows are the axes before `axis`."""

    axis: int

    def infer(self) -> TensorType:
        shape, axis = self.x.shape, self.axis
        if shape is None:
            return TensorType(self.x.dtype, (1 if axis == 0 else None, None))
        if abs(axis) > len(shape):
            raise InvalidModelError(f"axis {axis} is out of range for {self.x!r}")
        return TensorType(
            self.x.dtype, (math.prod(shape[:axis]), math.prod(shape[axis:]))
        )


@builder("Flatten")
def flatten(raw: RawNode) -> Flatten:
    return Flatten(x=raw.input(0), axis=raw.int("axis"))


class Squeeze(Rearrangement):
    axes: Value | None  # None: every axis of size 1

    def infer(self) -> TensorType:
        x, shape = self.x, self.x.shape
        if self.axes is None:
            static = x.static_shape
            return tensor_type(x.dtype, static and [dim for dim in static if dim != 1])
        axes, count = self.axes.ints, length(self.axes)
        if shape is None or count is None:
            return TensorType(x.dtype)
        if axes is None:  # several may be the same axis
            return tensor_type(
                x.dtype, [None] * (len(shape) - 1) if count == 1 else None
            )
        dropped = {x.axis(axis) for axis in axes}
        if any(isinstance(shape[axis], int) and shape[axis] != 1 for axis in dropped):
            raise InvalidModelError(f"axes {axes} of {x!r} do not have size 1")
        return tensor_type(
            x.dtype, [d for i, d in enumerate(shape) if i not in dropped]
        )


@builder("Squeeze")
def squeeze(raw: RawNode) -> Squeeze:
    x, axes = raw.input(0), raw.parameter("axes", 1)
    if axes is not None and axes.ints is not None:
        axes = constant(x.distinct_axes(axes.ints))
    return Squeeze(x=x, axes=None if axes and length(axes) == 0 else axes)


class Unsqueeze(Rearrangement):
    axes: Value

    def infer(self) -> TensorType:
        x, axes, count = self.x, self.axes.ints, length(self.axes)
        if x.shape is None or count is None:
            return TensorType(x.dtype)
        if axes is None:
            return tensor_type(x.dtype, [None] * (len(x.shape) + count))
        shape = list(x.shape)
        for axis in sorted(x.axis(axis, count) for axis in axes):
            shape.insert(axis, 1)
        return tensor_type(x.dtype, shape)


@builder("Unsqueeze")
def unsqueeze(raw: RawNode) -> Unsqueeze:
    return Unsqueeze(x=raw.input(0), axes=raw.parameter("axes", 1) or raw.input(1))


class Transpose(Node):
    takes_any_type = True

    x: Value
    perm: tuple[int, ...] | None  # None reverses the axes of an unknown rank

    def fold(self) -> Value | None:
        if self.perm == tuple(range(self.x.rank or 0)):
            return self.x
        x = self.x
        if x.known is None:
            return None
        if x.data and x.dtype.is_trainable and self.perm:  # it may be a small weight
            self.infer()
            return Value.of(x.data.transpose(self.perm), role=x.role)
        return constant(x.known.transpose(self.perm), x.dtype)

    def infer(self) -> TensorType:
        x, perm = self.x, self.perm
        if perm is None:
            return TensorType(x.dtype)
        if sorted(perm) != list(range(len(perm) if x.rank is None else x.rank)):
            raise InvalidModelError(f"perm {list(perm)} does not fit {x!r}")
        return tensor_type(
            x.dtype, [x.shape[axis] if x.shape else None for axis in perm]
        )


@builder("Transpose")
def transpose(raw: RawNode) -> Transpose:
    x = raw.input(0)
    reverse = None if x.rank is None else tuple(reversed(range(x.rank)))
    return Transpose(x=x, perm=raw.ints("perm", None) or reverse)


class Expand(Node):
    """Broadcasts both ways: a 1 in `shape` keeps the input's size."""

    takes_any_type = True

    x: Value
    shape: Value

    def fold(self) -> Value | None:
        x, target = self.x, self.shape.dims
        if target is None or x.shape is None:
            return None
        if len(target) <= len(x.shape):
            if all(new in (1, old) for new, old in zip(target[::-1], x.shape[::-1])):
                return x
        fixed = self.shape.ints
        if x.known is None or fixed is None or x.dtype.is_float:
            return None
        shape = np.broadcast_shapes(x.known.shape, fixed)
        if math.prod(shape) > MAX_GENERATED:
            return None
        return constant(np.broadcast_to(x.known, shape), x.dtype)

    def infer(self) -> TensorType:
        target = known_shape(self.shape)
        dims = target and [sizes.unknown() if dim is None else dim for dim in target]
        return TensorType(self.x.dtype, broadcast_shapes(self.x.shape, dims))  # type: ignore[arg-type]


@builder("Expand")
def expand(raw: RawNode) -> Expand:
    return Expand(x=raw.input(0), shape=size_list(raw, raw.input(1)))
