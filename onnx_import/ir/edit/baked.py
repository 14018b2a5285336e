"""Finding nodes whose constants assume an input size that the user has changed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from onnx import NodeProto

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim, Size, exact_quotient, roots
from onnx_import.ir.edit.values import infer_values
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import inner_graphs, reads
from onnx_import.ir.load.structure import describe_node

_REMEDY = "Export the model again with this dimension dynamic."
# Operators with the input whose being constant ties them to the old size.
_SIZED_INPUTS = {"Resize": 3, "Scatter": 1, "ScatterElements": 1, "ScatterND": 1}
_SUSPECTS = {"Reshape", "Slice", "Expand", *_SIZED_INPUTS}


def check_nothing_baked(
    file: ModelFile, before: Mapping[str, Value], axes: Sequence[tuple[str, int]]
) -> None:
    """`file` has new sizes at `axes`; `before` holds its values under the old ones."""
    subject = f"The shape of {axes[0][0]!r} cannot be changed"
    try:
        comparison = _Comparison(before, infer_values(file), axes)
    except InvalidModelError as error:
        raise UnsupportedError(f"{subject}: {error}. {_REMEDY}") from None
    for node in file.proto.graph.node:
        if not any(comparison.changed_axes(name) for name in reads(node)):
            continue
        if comparison.is_baked(node):
            raise UnsupportedError(
                f"{subject}: {describe_node(node)} has the old size built in. {_REMEDY}"
            )
        for inner in _inner_nodes(file, node):
            if inner.op_type in _SUSPECTS:
                raise UnsupportedError(
                    f"{subject}: {describe_node(inner)}, inside {describe_node(node)}, "
                    f"may have the old size built in. {_REMEDY}"
                )


def _inner_nodes(file: ModelFile, node: NodeProto) -> Iterator[NodeProto]:
    bodies = [graph.node for graph in inner_graphs(node)]
    bodies += [
        function.node
        for function in file.proto.functions
        if (function.domain, function.name) == (node.domain, node.op_type)
        and function.overload == node.overload
    ]
    for body in bodies:
        for inner in body:
            yield inner
            yield from _inner_nodes(file, inner)


class _Comparison:
    def __init__(
        self,
        before: Mapping[str, Value],
        after: Mapping[str, Value],
        axes: Sequence[tuple[str, int]],
    ) -> None:
        self.before, self.after = before, after
        self._freed = roots(after[name].dim(axis) for name, axis in axes)

    def changed_axes(self, name: str) -> list[int]:
        """Where the rank is unknown, anything may have changed."""
        old, new = self.before[name].shape, self.after[name].shape
        if old is None or new is None or len(old) != len(new):
            return [0]
        return [axis for axis, pair in enumerate(zip(old, new)) if self._differs(*pair)]

    def _differs(self, old: Dim, new: Dim) -> bool:
        if not isinstance(old, Size) or not isinstance(new, Size):
            return old != new
        factors = [[factor for _, factor in size.terms] for size in (old, new)]
        return bool(roots([new]) & self._freed) or factors[0] != factors[1]

    def is_baked(self, node: NodeProto) -> bool:
        if node.domain or node.op_type not in _SUSPECTS:
            return False
        x, y = node.input[0], node.output[0]
        if not y or not (changed := self.changed_axes(x)):
            return False
        if index := _SIZED_INPUTS.get(node.op_type):
            return self._is_constant(node.input[index : index + 1])
        old_x, old_y, new_x, new_y = (
            values[name].shape
            for values in (self.before, self.after)
            for name in (x, y)
        )
        if old_x is None or old_y is None or new_x is None or new_y is None:
            return self._is_constant(node.input[1:])
        if node.op_type == "Reshape":
            return self._reshape_is_baked(node, old_x, old_y, new_x, new_y)
        # A Slice or Expand that left an axis alone must still do so.
        return any(
            old_y[axis] == old_x[axis]
            and new_y[axis] != new_x[axis]
            and self._is_bounded(node, new_y[axis])
            for axis in (axis - len(old_x) for axis in changed)
        )

    def _is_constant(self, names: Sequence[str]) -> bool:
        values = [self.after[name] for name in names if name]
        return bool(values) and all(v.data is not None and v.data.size for v in values)

    def _is_bounded(self, node: NodeProto, size: Dim) -> bool:
        return (
            isinstance(size, int)
            or len(node.input) == 1
            or self._is_constant(node.input[1:])
        )

    def _reshape_is_baked(
        self,
        node: NodeProto,
        old_x: Sequence[Dim],
        old_y: Sequence[Dim],
        new_x: Sequence[Dim],
        new_y: Sequence[Dim],
    ) -> bool:
        follows = self.changed_axes(node.output[0])
        target = self.after[node.input[1]].dims if len(node.input) > 1 else None
        if not follows or target is None or -1 not in target:
            return not follows
        # A -1 absorbs any change, also that of an axis which it does not stand for.
        free = target.index(-1)
        carried = [new_y[axis] for axis in follows if axis != free]
        return not all(
            new_x[axis] in carried
            or (
                _divides(old_y[:free], old_x[:axis])
                and _divides(old_y[free + 1 :], old_x[axis + 1 :])
            )
            for axis in self.changed_axes(node.input[0])
        )


def _divides(divisors: Sequence[Dim], dims: Sequence[Dim]) -> bool:
    return exact_quotient(math.prod(dims), math.prod(divisors)) is not None
