"""Einstein sums, determinants and grouped products."""

from __future__ import annotations

import re
from collections import Counter

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.shapes import (
    broadcast_shapes,
    require_same_length,
)
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.indexing import require_integers
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"
_EQUATION = re.compile(rf"{_TERM}(?:,{_TERM})*(?:->{_TERM})?")


class Einsum(Node):
    equation: str  # without spaces
    operands: tuple[Value, ...]

    def terms(self) -> tuple[list[str], str]:
        """The labels of each operand and of the result, with "." for an ellipsis."""
        left, arrow, result = self.equation.replace("...", ".").partition("->")
        if not arrow:
            once = (
                c for c, count in Counter(left).items() if count == 1 and c.isalpha()
            )
            result = ("." if "." in left else "") + "".join(sorted(once))
        return left.split(","), result

    def infer(self) -> TensorType:
        dtype, (terms, result) = self.operands[0].dtype, self.terms()
        found: dict[str, list[tuple[Dim, ...] | None]] = {".": [()]}
        require_same_length(terms=terms, operands=self.operands)
        for term, operand in zip(terms, self.operands):
            for label, dims in _labelled_sizes(term, operand):
                found.setdefault(label, []).append(dims)
        shapes = {label: broadcast_shapes(*dims) for label, dims in found.items()}
        if not shapes.keys() >= set(result):
            raise InvalidModelError("its result has a label that no operand has")
        if "." in result and shapes["."] is None:
            return TensorType(dtype)
        return tensor_type(dtype, [d for label in result for d in shapes[label] or ()])


def _labelled_sizes(
    term: str, operand: Value
) -> list[tuple[str, tuple[Dim, ...] | None]]:
    shape = operand.shape
    if shape is None:
        return [(c, None if c == "." else (sizes.unknown(),)) for c in term]
    spread = len(shape) - len(term.replace(".", ""))
    if spread < 0 or (spread and "." not in term):
        raise InvalidModelError(f"the equation does not fit {operand!r}")
    dims = iter(shape)
    return [
        (c, tuple(next(dims) for _ in range(spread if c == "." else 1))) for c in term
    ]


@builder("Einsum")
def einsum(raw: RawNode) -> Einsum:
    equation = "".join(raw.string("equation").split())
    if not _EQUATION.fullmatch(equation):
        raise InvalidModelError(f"{equation!r} is no equation")
    return Einsum(equation=equation, operands=raw.variadic())


class Det(Node):
    x: Value

    def infer(self) -> TensorType:
        self.x.axis(-2)
        return TensorType(self.x.dtype, self.x.shape and self.x.shape[:-2])


@builder("Det")
def det(raw: RawNode) -> Det:
    return Det(x=raw.input(0))


class GroupedMatMul(Node):
    x: Value
    weight: Value
    groups: Value
    transposed: bool

    def infer(self) -> TensorType:
        features = (
            self.weight.dim(1 if self.transposed else 2) if self.weight.shape else None
        )
        return TensorType(
            self.x.dtype, (*(self.groups.shape or (None, None)), features)
        )


@builder("GroupedMatMul")
def grouped_matmul(raw: RawNode) -> Value:
    groups, bias = require_integers(raw.input(2)), raw.optional(3)
    product = raw.add(
        GroupedMatMul(
            x=raw.input(0),
            weight=raw.input(1),
            groups=groups,
            transposed=raw.flag("transB"),
        )
    )
    return raw.op("Add", product, raw.op("Gather", bias, groups)) if bias else product
