"""Finding nodes whose constants assume an input size that the user has changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from onnx import NodeProto

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.shapes import divides
from onnx_import.ir.core.sizes import Dim, Size, Symbol, roots
from onnx_import.ir.edit.bodies import Bodies, Body
from onnx_import.ir.edit.refusals import cutting_before, describe_path
from onnx_import.ir.edit.values import Values
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import reads

_REMEDY = "Resize, pad or split your input to fit the declared shape"
# Operators with the input whose being constant ties them to the old size.
_SIZED_INPUTS = {"Resize": 3, "Scatter": 1, "ScatterElements": 1, "ScatterND": 1}
_SUSPECTS = {"Reshape", "Slice", "Expand", *_SIZED_INPUTS}


def check_nothing_baked(
    file: ModelFile, before: Values, axes: Sequence[tuple[str, int]]
) -> None:
    """`file` has new sizes at `axes`; `before` holds its values under the old ones."""
    subject = f"The shape of {axes[0][0]!r} cannot be changed"
    try:
        after = Values(file)
    except InvalidModelError as error:
        raise UnsupportedError(
            f"{subject}: {error}. {_REMEDY}, or {cutting_before()}."
        ) from None
    freed = roots(after.main[name].dim(axis) for name, axis in axes)
    bodies = Bodies(file.proto)

    def baked_nodes(body: Body) -> Iterator[list[NodeProto]]:
        """Each such node, followed by the nodes that it lies in."""
        old, new = before.of(body), after.of(body)
        if old is None or new is None:
            if old is not new:  # one of the sizes takes another branch
                inner = (node for each in bodies.walk(body) for node in each.node)
                yield from ([node] for node in inner if node.op_type in _SUSPECTS)
            return
        comparison = _Comparison(old, new, freed)
        for node in body.node:
            if any(comparison.changed_axes(name) for name in reads(node)):
                if comparison.is_baked(node):
                    yield [node]
                for each in bodies.inside(node):
                    yield from ([*path, node] for path in baked_nodes(each))

    for path in baked_nodes(file.proto.graph):
        changed = _Comparison(before.main, after.main, freed).changed_axes
        operand = next(filter(changed, sorted(reads(path[-1]))))
        raise UnsupportedError(
            f"{subject}: {describe_path(path)} has the old size built in. "
            f"{_REMEDY}, or {cutting_before(operand)}."
        )


class _Comparison:
    def __init__(
        self,
        before: Mapping[str, Value],
        after: Mapping[str, Value],
        freed: frozenset[Symbol],
    ) -> None:
        self.before, self.after, self._freed = before, after, freed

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
                divides(old_y[:free], old_x[:axis])
                and divides(old_y[free + 1 :], old_x[axis + 1 :])
            )
            for axis in self.changed_axes(node.input[0])
        )
