"""The types of values. Rank is optional everywhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.sizes import Dim


@dataclass(frozen=True, slots=True)
class TensorType:
    """A None among the sizes is unknown. A Value gives each such size a new symbol."""

    dtype: DType
    shape: tuple[Dim | None, ...] | None = None

    def __str__(self) -> str:
        if self.shape is None:
            return f"{self.dtype} of unknown rank"
        sizes = ", ".join("?" if dim is None else str(dim) for dim in self.shape)
        return f"{self.dtype} [{sizes}]"


@dataclass(frozen=True, slots=True)
class SequenceType:
    element: Type
    is_empty: bool = False  # for certain, so that the first item decides the shape

    def __str__(self) -> str:
        return f"list of {self.element}"


@dataclass(frozen=True, slots=True)
class OptionalType:
    element: Type

    def __str__(self) -> str:
        return f"{self.element} or None"


@dataclass(frozen=True, slots=True)
class MapType:
    key: DType
    value: Type

    def __str__(self) -> str:
        return f"dict from {self.key} to {self.value}"


Type: TypeAlias = TensorType | SequenceType | OptionalType | MapType


def tensor_type(dtype: DType, shape: Sequence[Dim | None] | None = None) -> TensorType:
    return TensorType(dtype, None if shape is None else tuple(shape))
