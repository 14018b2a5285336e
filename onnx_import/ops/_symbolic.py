"""What stands for a tensor while tracing. Its Python operators mean what torch's do."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import onnx
import torch

from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.errors import OperatorError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.types import SequenceType
from onnx_import.ir.reader.build import GraphBuilder

_END = 2**63 - 1
_Method = Callable[["Symbolic", Any], Any]


def _both(compute: Callable[[Symbolic, Any, Any], Any]) -> tuple[_Method, _Method]:
    """An operator's method and its reflection."""
    return lambda a, b: compute(a, a, b), lambda b, a: compute(b, a, b)


def _node(op_type: str, for_bool: str = "") -> tuple[_Method, _Method]:
    return _both(
        lambda x, a, b: x._op(for_bool if for_bool and x._is_bool else op_type, a, b)
    )


def _true_divide(x: Symbolic, *operands: Any) -> Symbolic:
    if not x.value.dtype.is_float:
        operands = tuple(x._op("Cast", each, to=DType.FLOAT32) for each in operands)
    return x._op("Div", *operands)


def _floor_divide(x: Symbolic, a: Any, b: Any) -> Symbolic:
    quotient = x._op("Div", x._op("Sub", a, x._op("Mod", a, b)), b)
    return x._op("Round", quotient) if x.value.dtype.is_float else quotient


def _power(x: Symbolic, base: Any, exponent: Any) -> Symbolic:
    base, exponent = x.recorder.operands("Mul", (base, exponent))  # of one type
    return x._op("Pow", base, exponent)


class Recording(Protocol):
    """What a Symbolic asks of the recorder that made it."""

    def operands(self, op_type: str, inputs: Sequence[Any]) -> list[Any]: ...
    def add(
        self, op_type: str, inputs: Sequence[Any], attributes: Mapping[str, Any]
    ) -> list[Symbolic]: ...


@dataclass(eq=False)
class Scope:
    """The main graph, or a body that is being traced."""

    builder: GraphBuilder
    inputs: list[Symbolic] = field(default_factory=list)
    nodes: list[onnx.NodeProto] = field(default_factory=list)


class Symbolic:
    __array_ufunc__ = None  # so that numpy leaves `array + symbolic` to this class

    def __init__(self, name: str, recorder: Recording, scope: Scope) -> None:
        self.name = name
        self.recorder = recorder
        self.scope = scope
        self.value: Value = scope.builder.lookup(name)

    def __repr__(self) -> str:
        return f"<traced {self.value.type}>"

    def _op(self, op_type: str, *inputs: Any, **attributes: Any) -> Symbolic:
        return self.recorder.add(op_type, inputs, attributes)[0]

    @property
    def _is_bool(self) -> bool:
        return self.value.dtype is DType.BOOL

    @property
    def dtype(self) -> torch.dtype:
        return getattr(torch, torch_dtype(self.value.dtype).label)

    @property
    def ndim(self) -> int:
        if self.value.rank is None:
            raise OperatorError(f"{self!r} has no fixed rank; use ops.shape")
        return self.value.rank

    @property
    def shape(self) -> tuple[int | Symbolic, ...]:
        """A size that is not fixed is a traced 0-d tensor."""
        dims = map(self.value.dim, range(self.ndim))
        return tuple(
            dim if isinstance(dim, int) else self._op("Shape", self)[axis]
            for axis, dim in enumerate(dims)
        )

    def __bool__(self) -> bool:
        raise OperatorError(
            f"Python cannot branch on {self!r}, whose contents are not known yet. "
            "Use ops.if_, ops.where or ops.loop."
        )

    def __len__(self) -> int:
        if not self.value.shape or not isinstance(size := self.value.shape[0], int):
            raise OperatorError(
                f"{self!r} has no fixed length; use ops.scan or ops.loop"
            )
        return size

    def __iter__(self) -> Iterator[Symbolic]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Symbolic:
        if isinstance(self.value.type, SequenceType):
            return self._op("SequenceAt", self, index)
        items = list(index) if isinstance(index, tuple) else [index]
        taken = sum(item is not None and item is not ... for item in items)
        result, axis = self, 0
        for item in items:
            if item is ...:
                axis += self.ndim - taken
            elif item is None:
                result, axis = self._op("Unsqueeze", result, [axis]), axis + 1
            elif isinstance(item, slice):
                result, axis = result._sliced(item, axis), axis + 1
            else:
                result = result._picked(item, axis, is_alone=len(items) == 1)
        return result

    def _sliced(self, item: slice, axis: int) -> Symbolic:
        if item.start is item.stop is item.step is None:
            return self
        step = 1 if item.step is None else operator.index(item.step)
        if step <= 0:
            raise OperatorError("a slice's step must be positive; use ops.slice")
        start = 0 if item.start is None else item.start
        stop = _END if item.stop is None else item.stop
        return self._op("Slice", self, [start], [stop], [axis], [step])

    def _picked(self, item: Any, axis: int, *, is_alone: bool) -> Symbolic:
        index = self.recorder.operands("Gather", (self, item))[1]
        assert index is not None
        if index.value.rank != 0 and not is_alone:
            raise OperatorError("an index tensor must stand alone; use ops.gather")
        size, number = self.value.dim(axis), index.value.scalar
        if isinstance(size, int) and number is not None and not -size <= number < size:
            raise OperatorError(f"index {number} is out of range for {self!r}")
        return self._op("Gather", self, index, axis=axis)

    def __neg__(self) -> Symbolic:
        return self._op("Neg", self)

    def __abs__(self) -> Symbolic:
        return self._op("Abs", self)

    def __invert__(self) -> Symbolic:
        return self._op("Not" if self._is_bool else "BitwiseNot", self)

    def __eq__(self, other: Any) -> Any:
        return other is not None and self._op("Equal", self, other)

    def __ne__(self, other: Any) -> Any:
        return other is None or ~(self == other)

    __hash__ = object.__hash__
    __add__, __radd__ = _node("Add")
    __sub__, __rsub__ = _node("Sub")
    __mul__, __rmul__ = _node("Mul")
    __mod__, __rmod__ = _node("Mod")
    __matmul__, __rmatmul__ = _node("MatMul")
    __truediv__, __rtruediv__ = _both(_true_divide)
    __floordiv__, __rfloordiv__ = _both(_floor_divide)
    __pow__, __rpow__ = _both(_power)
    __and__, __rand__ = _node("BitwiseAnd", "And")
    __or__, __ror__ = _node("BitwiseOr", "Or")
    __xor__, __rxor__ = _node("BitwiseXor", "Xor")
    __lt__, __gt__ = _node("Less")
    __le__, __ge__ = _node("LessOrEqual")
