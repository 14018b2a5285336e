"""Nodes that stand for several ONNX operators at once."""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.shapes import broadcast_shapes, require_rank
from onnx_import.ir.core.types import TensorType


class DotProductAttention(Node):
    """`softmax(query @ key.mT * scale + mask) @ value`, on [..., heads, length, size].

    A row in which every key is masked by False or by -inf gives zeros.
    """

    query: Value
    key: Value
    value: Value
    mask: Value | None = None  # additive, or True where a query may attend
    scale: float | None = None  # None: 1 / sqrt(size)
    causal: bool = False  # query i sees keys 0 to i; excludes `mask`
    grouped: bool = False  # consecutive query heads share a head of key and value

    def infer(self) -> TensorType:
        operands = self.query, self.key, self.value
        query, key, value = (require_rank(x, 2).shape for x in operands)
        if query is None or key is None or value is None:
            return TensorType(self.query.dtype)
        batch = query[:-2]
        if not self.grouped:
            batch = broadcast_shapes(batch, key[:-2], value[:-2]) or ()
        return TensorType(self.query.dtype, (*batch, query[-2], value[-1]))


class Roll(Node):
    x: Value
    shifts: tuple[int, ...]
    axes: tuple[int, ...]

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


class ChannelShuffle(Node):
    """Splits axis 1 into `groups` runs, and takes a channel from each in turn."""

    x: Value
    groups: int

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


class Stack(Node):
    """Joins tensors of one shape along a new axis."""

    gives_new_tensor = True

    parts: tuple[Value, ...]
    axis: int


class SliceAssignment(Node):
    """A copy of `x` after `x[start:stop:step, ...] = updates`."""

    x: Value
    updates: Value  # broadcasts to the place it fills
    axes: tuple[int, ...]
    starts: tuple[Value | None, ...]
    stops: tuple[Value | None, ...]
    steps: tuple[int | None, ...]  # None: the start is an index, which drops the axis


class MaskedSelection(Node):
    """`x[mask]`, for a bool mask with the shape of the leading axes."""

    x: Value
    mask: Value


class MaskedAssignment(Node):
    """A copy of `x` after `x[mask] = updates`."""

    x: Value
    mask: Value
    updates: Value
    flat: bool  # takes as many elements as it needs from the start of `updates`


class Term(NamedTuple):
    """A formula of Python numbers."""

    op: str  # "constant", "size", "*", "/" or "**"
    operands: tuple[Term, ...] = ()
    number: float = 0  # the constant, the index of the size, or the exponent


class WithNumber(Node):
    """Arithmetic of a tensor with a float that is computed from sizes."""

    op: str  # Add, Sub, Mul or Div
    x: Value
    number: Term
    sizes: tuple[Value, ...]
