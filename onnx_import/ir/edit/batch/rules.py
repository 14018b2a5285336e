"""A rule says where an operator puts the batch, and rewrites what is in its way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from onnx_import.ir.edit.batch.step import Position, Step, require

# A rule gives a position for each output; None means that it holds no batch.
Positions = Sequence[Position | None]
Rule = Callable[[Step], Positions]
RULES: dict[tuple[str, str], Rule] = {}

BAKED = "has the batch size built in"


def rule(op_types: str, domain: str = "") -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update({(domain, op_type): function for op_type in op_types.split()})
        return function

    return register


def broadcast(step: Step, inputs: Iterable[int]) -> Position:
    """Operands either agree on the batch, or have a size of 1 in its place."""
    result, shapes = (
        step.output_shape,
        {i: step.shape(i) for i in inputs if step.input(i)},
    )
    found = {p.at(p.axis - len(shapes[i])) for i in shapes if (p := step.position(i))}
    require(len(found) == 1)
    (position,) = found
    for index, shape in shapes.items():
        size = shape[position.axis] if -position.axis <= len(shape) else 1
        require(size == (result[position.axis] if step.position(index) else 1), BAKED)
    return position.at(position.axis + len(result))


def apart_from(step: Step, axes: Iterable[int]) -> Position:
    position = step.batched()
    require(position.axis not in step.axes(axes), "works along the batch axis")
    return position


def share(step: Step, index: int, position: Position, source: int) -> None:
    """Make an input hold the batch at `position`, as the input `source` does."""
    if own := step.position(index):
        require(own == position)
        return
    expand_input(step, index, position, step.new_size(position.axis, source))


def expand_input(step: Step, index: int, position: Position, size: str) -> None:
    """Repeat an input that was made for one sample."""
    shape = step.shape(index)
    require(shape[position.axis] == 1 and step.opset >= 8, BAKED)
    target: list[int | str] = [1] * len(shape)
    target[position.axis] = size
    step.node.input[index] = step.add("Expand", step.input(index), step.vector(target))


def without(step: Step, axes: Sequence[int]) -> Positions:
    position = apart_from(step, axes)
    removed = sum(axis < position.axis for axis in set(step.axes(axes)))
    return [position.at(position.axis - removed)]
