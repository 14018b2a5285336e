"""Batch rules for operators that select or rearrange elements, or read sizes."""

from __future__ import annotations

import functools
import math

import numpy as np

from onnx_import.ir.core.sizes import Dim, Size, exact_quotient
from onnx_import.ir.edit.batch.rules import (
    BAKED,
    Positions,
    apart_from,
    rule,
    share,
    without,
)
from onnx_import.ir.edit.batch.step import Position, Step, Unprovable, require


@rule("Slice")
def slice_(step: Step) -> Positions:
    position = step.batched()
    axes = step.parameter("axes", 3)
    if axes is None:
        axes = list(range(len(step.parameter("starts", 1) or [])))
    if position.axis in step.axes(axes):
        index = step.axes(axes).index(position.axis)
        strides = step.parameter("steps", 4)
        is_whole = step.output_shape[position.axis] == step.shape()[position.axis]
        require(is_whole and (not strides or strides[index] == 1), "slices the batch")
        for name, place, bound in (
            ("starts", 1, 0),
            ("ends", 2, np.iinfo(np.int32).max),
        ):
            bounds = step.parameter(name, place) or []
            bounds[index] = bound
            step.set_parameter(name, place, bounds)
    return [position]


@rule("Gather")
def gather(step: Step) -> Positions:
    (axis,) = step.axes([step.attribute("axis", 0)])
    if not step.position(0):
        position = step.batched(1)
        return [position.at(axis + position.axis)]
    if axis == 0 == step.batched().axis and step.shape(1):
        return index_each_sample(step)
    position = apart_from(step, [axis])
    shift = len(step.shape(1)) - 1 if position.axis > axis else 0
    return [position.at(position.axis + shift)]


@rule("GatherND")
def index_each_sample(step: Step) -> Positions:
    """Indices made for one sample apply to all once the batch is a trailing axis."""
    require(step.batched() == Position(0) and step.count == 1, BAKED)
    require(not step.attribute("batch_dims") and step.opset >= 5, BAKED)
    shape, result = step.shape(), step.output_shape
    sizes = [size for size in (*shape, *result) if isinstance(size, int) and size]
    require(result and len(sizes) == len(shape) + len(result), BAKED)
    data = step.add("Reshape", step.input(0), step.constant([-1, *sizes[: len(shape)]]))
    data = step.add("Transpose", data, perm=[*range(1, len(shape) + 1), 0])
    data = step.add(step.node.op_type, data, step.input(1))
    data = step.add("Transpose", data, perm=[len(result), *range(len(result))])
    target = step.constant([-1, *sizes[len(shape) + 1 :]])
    step.replace(step.add("Reshape", data, target))
    return [Position(0)]


@rule("GatherElements")
def gather_elements(step: Step) -> Positions:
    position = step.batched(also=[1])
    require([position.axis] != step.axes([step.attribute("axis", 0)]))
    require(step.shape(1)[position.axis] == step.shape()[position.axis])
    share(step, 1, position, 0)
    return [position]


@rule("Concat")
def concat(step: Step) -> Positions:
    inputs = range(len(step.node.input))
    source = next(filter(step.position, inputs))
    position = step.batched(source, also=inputs)
    axes = step.axes([step.attribute("axis", 1)])
    require([position.axis] != axes, "joins tensors along the batch axis")
    for index in inputs:
        share(step, index, position, source)
    return [position]


@rule("Transpose")
def transpose(step: Step) -> Positions:
    perm = step.attribute("perm") or range(len(step.shape()))[::-1]
    position = step.batched()
    return [position.at(step.axes(perm).index(position.axis))]


@rule("Squeeze")
def squeeze(step: Step) -> Positions:
    ones = [axis for axis, size in enumerate(step.shape()) if size == 1]
    axes = step.parameter("axes", 1) or ones
    require(step.batched().axis not in step.axes(axes), "removes the batch axis")
    require(len(step.output_shape) + len(axes) == len(step.shape()))
    return without(step, axes)


@rule("Unsqueeze")
def unsqueeze(step: Step) -> Positions:
    position, rank = step.batched(), len(step.output_shape)
    added = {axis % rank for axis in step.parameter("axes", 1) or []}
    return [position.at([a for a in range(rank) if a not in added][position.axis])]


@rule("Flatten")
def flatten(step: Step) -> Positions:
    position = step.batched()
    rows = len(step.shape()[: step.attribute("axis", 1)])
    axis, start = (0, 0) if position.axis < rows else (1, rows)
    outer = math.prod(step.shape()[start : position.axis]) * position.outer
    return [Position(axis, outer)]


@rule("Reshape")
def reshape(step: Step) -> Positions:
    position, shape = _place(step), step.output_shape
    dynamic = [a for a, size in enumerate(shape) if not isinstance(size, int)]
    require(step.input(1) and 0 not in shape, BAKED)
    target: list[int | str] = [size if isinstance(size, int) else -1 for size in shape]
    target[position.axis] = -1
    # The batch takes the -1, so every other size must be spelt out.
    for axis in (axis for axis in dynamic if axis != position.axis):
        target[axis] = _dynamic_size(step, shape[axis], axis)
    step.node.input[1] = step.vector(target)
    return [position]


def _place(step: Step) -> Position:
    """The axis of a Reshape's result at which the batch lies in memory."""
    position, shape = step.batched(), step.output_shape
    before = math.prod(step.shape()[: position.axis]) * position.outer
    places = []
    for axis, size in enumerate(shape):
        outer = exact_quotient(before, math.prod(shape[:axis]))
        if outer is not None and exact_quotient(size, outer * step.count) is not None:
            places.append(Position(axis, outer))
    require(places, "spreads the batch over several axes")
    # Between axes of size 1 every place is right; prefer what later nodes will expect.
    same_rank = len(shape) == len(step.shape())
    return min(
        places,
        key=lambda p: (
            shape[p.axis] != step.count,
            same_rank and p.axis != position.axis,
        ),
    )


def _dynamic_size(step: Step, size: Dim, axis: int) -> str:
    """A size of a Reshape's result that involves no batch, as a tensor."""
    sizes = step.values[step.input(1)].dims
    if sizes is not None and sizes[axis] == size:
        return step.entry(step.input(1), axis)
    rest, factors = size, []
    for own, dim in enumerate(step.shape()):
        if own != step.batched().axis and isinstance(dim, Size):
            if (quotient := exact_quotient(rest, dim)) is not None:
                rest = quotient
                factors.append(step.new_size(own))
    if isinstance(rest, Size):
        raise Unprovable("has a size that cannot be told from the batch size")
    return functools.reduce(
        functools.partial(step.add, "Mul"), factors, step.constant([rest])
    )


@rule("Shape")
def shape_(step: Step) -> Positions:
    shape = step.shape()
    axes = range(len(shape))[step.attribute("start", 0) : step.attribute("end")]
    require(
        isinstance(shape[step.batched().axis], int), "reads a size that holds the batch"
    )
    sizes = [
        size if isinstance(size := shape[a], int) else step.new_size(a) for a in axes
    ]
    step.replace(step.vector(sizes))
    return [None]


@rule("Size")
def element_count(step: Step) -> Positions:
    count = math.prod(step.shape())
    if not isinstance(count, int):
        raise Unprovable("counts the elements of the whole batch")
    step.replace(step.constant(count))
    return [None]
