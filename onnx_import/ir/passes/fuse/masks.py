"""What attention masks mean, and their plainest form."""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

import ml_dtypes
import numpy as np

from onnx_import.ir.analysis.uniform import fill_of, fixed_contents
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Range
from onnx_import.ir.nodes.indexing import Trilu
from onnx_import.ir.nodes.reshape import Expand, Unsqueeze
from onnx_import.ir.nodes.slicing import Cut, Slice
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.rewrite import Rewriter

HIDES = -1e9  # a score this low gets no weight beside an ordinary one
ABSORBS = -1e30  # adding a score to a number this low leaves the number
MAX_DEPTH = 8

_ORDERS = {
    "Less": operator.lt,
    "LessOrEqual": operator.le,
    "Greater": operator.gt,
    "GreaterOrEqual": operator.ge,
}


class Triangle(NamedTuple):
    """Matrices that hold one number up to the diagonal and another above it."""

    lower: float
    upper: float


def triangle_in(
    value: Value, sizes: tuple[Dim, ...], depth: int = 0
) -> Triangle | None:
    """What `value` holds once it is broadcast to matrices of these two sizes."""
    if (fill := fill_of(value)) is not None:
        return Triangle(fill, fill)
    if depth == MAX_DEPTH or value.shape is None or len(value.shape) < 2:
        return None

    def of(operand: Value) -> Triangle | None:
        return triangle_in(operand, sizes, depth + 1)

    match node := value.producer:
        case None if value.shape[-2:] == sizes:
            return _stored_triangle(value)
        case Slice() if table := _table_behind(value, sizes):
            return _stored_triangle(table)
        case Expand():
            return of(node.x)
        case Unsqueeze() if (node.x.shape or ())[-2:] == value.shape[-2:]:
            return of(node.x)
        case Cast() if (inner := of(node.x)) and set(inner) <= {0, 1}:
            return inner
        case Unary(op="Not") if inner := of(node.x):
            return Triangle(not inner.lower, not inner.upper)
        case Trilu() if value.shape[-2:] == sizes and (inner := of(node.x)):
            if (node.diagonal.scalar if node.diagonal else 0) == int(node.upper):
                return Triangle(0, inner.upper) if node.upper else Triangle(inner[0], 0)
        case Where() if condition := of(node.condition):
            a, b = fill_of(node.a), fill_of(node.b)
            if a is not None and b is not None:
                return Triangle(*(a if holds else b for holds in condition))
        case Binary(op="Equal") if (number := fill_of(node.b)) is not None:
            inner = of(node.a)
            return inner and Triangle(inner.lower == number, inner.upper == number)
        case Binary() if node.op in _ORDERS:
            return _compared_positions(node, sizes)
    return None


def _stored_triangle(value: Value) -> Triangle | None:
    contents = fixed_contents(value)
    if contents is None or min(contents.shape[-2:]) < 2:
        return None
    first = contents.reshape(-1, *contents.shape[-2:])[0]
    lower, upper = first[0, 0], first[0, 1]
    if (contents == np.where(np.tri(*first.shape), lower, upper)).all():
        return Triangle(lower.item(), upper.item())
    return None


def _table_behind(value: Value, sizes: tuple[Dim, ...]) -> Value | None:
    """The `table` of `table[..., :rows, :columns]`, which may take two Slices."""
    rank, cuts = value.rank or 0, set[Cut]()
    while isinstance(node := value.producer, Slice) and len(cuts) < 2:
        if not (own := node.cuts()):
            return None
        cuts.update(own)
        value = node.x
    corner = {Cut(rank - 2, None, sizes[0], 1), Cut(rank - 1, None, sizes[1], 1)}
    return value if cuts == corner else None


def _compared_positions(node: Binary, sizes: tuple[Dim, ...]) -> Triangle | None:
    axes = [_counted_axis(operand, sizes) for operand in node.inputs]
    if set(axes) != {-2, -1}:
        return None

    def at(row: int, column: int) -> bool:
        return _ORDERS[node.op](*(row if axis == -2 else column for axis in axes))

    return Triangle(at(0, 0), at(0, 1)) if at(0, 0) == at(1, 0) else None


def _counted_axis(value: Value, sizes: tuple[Dim, ...]) -> int | None:
    """-2 if `value` holds the numbers of the rows, -1 if those of the columns."""
    shape = (1, *(value.shape or ()))[-2:]
    while isinstance(value.producer, Unsqueeze):
        value = value.producer.x
    source = value.producer
    if not isinstance(source, Range) or not value.dtype.is_integer:
        return None
    if (source.start.scalar, source.delta.scalar) != (0, 1):
        return None
    if shape == (sizes[0], 1) and value.shape == sizes[:1]:
        return -2
    return -1 if shape == (1, sizes[1]) and value.shape == sizes[1:] else None


class Mask(NamedTuple):
    """What is added to the scores, or a choice between them and a number."""

    value: Value
    fill: float | None = None  # None: `value` is added
    keeps: bool = True  # the condition under which a score stays

    def absorbs(self, scores: Value) -> bool:
        """Whether adding the fill to a score gives the fill, in the scores' type."""
        lowest = float(ml_dtypes.finfo(scores.dtype.numpy).min)
        fill = self.fill
        return fill is not None and (fill == -math.inf or lowest <= fill <= ABSORBS)

    def plain(self, rewriter: Rewriter) -> Mask:
        """Adding 0 or -inf is a choice."""
        source = rewriter.producer(self.value)
        if self.fill is None and isinstance(source, Where):
            fills = fill_of(source.a), fill_of(source.b)
            if fills in ((0, -math.inf), (-math.inf, 0)):
                if source.condition.shape == self.value.shape:
                    return Mask(source.condition, -math.inf, fills[0] == 0)
        return self

    def effect(self, sizes: tuple[Dim, ...]) -> str | None:
        """Tells a mask that does "nothing" or is "causal" from any other."""
        if (found := triangle_in(self.value, sizes)) is None:
            return None
        untouched = 0 if self.fill is None else self.keeps
        if found.lower != untouched:
            return None
        if found.upper == untouched:
            return "nothing"
        above = found.upper if self.fill is None else self.fill
        return "causal" if above <= HIDES else None

    def varies_by_query(self) -> bool:
        return self.value.rank not in (0, 1) and self.value.dim(-2) != 1

    def operand(self, scores: Value, rewriter: Rewriter) -> Value | None:
        """The mask as attention takes it, unless a wholly masked row would change."""
        if self.fill is None:
            return self.value
        if self.fill == -math.inf:
            if self.keeps:
                return self.value
            source = rewriter.private(self.value)
            if isinstance(source, Unary) and source.op == "Not":
                return source.x
            return rewriter.add(Unary(op="Not", x=self.value))
        if not self.absorbs(scores):
            return None
        zero, fill = (constant(x, scores.dtype) for x in (0.0, self.fill))
        a, b = (zero, fill) if self.keeps else (fill, zero)
        return rewriter.add(Where(condition=self.value, a=a, b=b))
