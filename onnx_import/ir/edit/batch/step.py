"""One node as a batch rule sees it: what is known of it, and the ways to rewrite it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from onnx import helper

from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.edit.additions import Additions


class Position(NamedTuple):
    """Where a tensor holds the batch: `axis` is, in row-major order, outer x batch x rest."""

    axis: int
    outer: Dim = 1

    def at(self, axis: int) -> Position:
        return Position(axis, self.outer)


class Unprovable(Exception):
    """The message completes a sentence about the node."""


def require(condition: object, reason: str = "mixes the samples of a batch") -> None:
    if not condition:
        raise Unprovable(reason)


@dataclass
class Step(Additions):
    """Shapes and constants are those of the original model."""

    opset: int
    count: int  # the original batch size
    values: Mapping[str, Value]
    positions: Mapping[str, Position]

    def input(self, index: int) -> str:
        return self.node.input[index] if index < len(self.node.input) else ""

    def position(self, index: int) -> Position | None:
        return self.positions.get(self.input(index))

    def shape(self, index: int = 0) -> tuple[Dim, ...]:
        return self._shape(self.input(index))

    @property
    def output_shape(self) -> tuple[Dim, ...]:
        return self._shape(self.node.output[0])

    def _shape(self, name: str) -> tuple[Dim, ...]:
        if not name or (shape := self.values[name].shape) is None:
            raise Unprovable("works on a tensor of unknown rank")
        return shape

    def batched(self, index: int = 0, *, also: Iterable[int] = ()) -> Position:
        """The position in one input; no other may hold the batch, but for `also`."""
        others = set(range(len(self.node.input))) - {index, *also}
        position = self.position(index)
        if position is None or any(map(self.position, others)):
            raise Unprovable("takes a parameter that differs between samples")
        return position

    def attribute(self, name: str, default: Any = None) -> Any:
        found = (a for a in self.node.attribute if a.name == name)
        return next(map(helper.get_attribute_value, found), default)

    def parameter(self, name: str, index: int) -> list[Any] | None:
        """Numbers that are an attribute in old opsets and an input in new ones."""
        if not self.input(index):
            return self.attribute(name)
        array = self.values[self.input(index)].array
        if array is None:
            raise Unprovable(f"computes its {name} at run time")
        return list(array.ravel().tolist())

    def sizes(self, name: str, index: int) -> list[Dim] | None:
        """A parameter whose numbers may also be computed from sizes."""
        if (
            self.input(index)
            and (dims := self.values[self.input(index)].dims) is not None
        ):
            return dims
        return self.parameter(name, index)

    def axes(self, axes: Iterable[int]) -> list[int]:
        """Axes of the first input, counted from the front."""
        return [axis % len(self.shape()) for axis in axes]

    # Rewriting

    def set_parameter(self, name: str, index: int, numbers: Sequence[int]) -> None:
        if self.input(index):
            dtype = self.values[self.input(index)].dtype.numpy
            self.node.input[index] = self.constant(numbers, dtype)
        else:
            next(a for a in self.node.attribute if a.name == name).ints[:] = numbers

    def new_size(self, axis: int, index: int = 0) -> str:
        """The size that an input has at run time."""
        return self.size_of(self.input(index), axis)

    def replace(self, source: str) -> None:
        """Make the node pass `source` on."""
        self.node.op_type = "Identity"
        self.node.input[:] = [source]
        del self.node.attribute[:]
