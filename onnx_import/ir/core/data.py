"""The contents of constant tensors, read only when asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnx_import.ir.core.dtypes import DType

Array = NDArray[Any]


@dataclass(frozen=True, slots=True, eq=False)
class TensorData:
    """A constant tensor. `read` keeps nothing, so weights stream one at a time.

    The array has `dtype.numpy`: sub-byte types are unpacked, strings are `str` objects.
    It may be read-only and need not be contiguous.
    """

    dtype: DType
    shape: tuple[int, ...]
    read: Callable[[], Array]
    transforms: tuple[str, ...] = ()  # what was done to the file's tensor, in order
    # Reads only the indices from start to stop along one axis: (axis, start, stop).
    read_part: Callable[[int, int, int], Array] | None = None

    @classmethod
    def of(cls, array: Array) -> TensorData:
        return cls(DType.of(array.dtype), array.shape, lambda: array)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def pieces(self, most_bytes: int) -> Iterator[Array]:
        """Runs of rows, so that a large tensor in a file is never held whole."""
        total = self.size * self.dtype.numpy.itemsize
        if self.read_part is None or not self.shape or total <= most_bytes:
            yield self.read()
            return
        rows = self.shape[0]
        step = max(rows * most_bytes // total, 1)
        for start in range(0, rows, step):
            yield self.read_part(0, start, min(start + step, rows))

    def derive(
        self,
        transform: str,
        function: Callable[[Array], Array],
        shape: tuple[int, ...],
        dtype: DType | None = None,
    ) -> TensorData:
        """A lazy function of this tensor; the weights file records `transform`."""
        return TensorData(
            dtype or self.dtype,
            shape,
            lambda: function(self.read()),
            (*self.transforms, transform),
        )

    def transpose(self, perm: tuple[int, ...] = (1, 0)) -> TensorData:
        shape = tuple(self.shape[axis] for axis in perm)
        result = self.derive(f"transpose{perm}", lambda a: np.transpose(a, perm), shape)
        if (part := self.read_part) is None:
            return result
        return replace(
            result,
            read_part=lambda axis, *span: part(perm[axis], *span).transpose(perm),
        )

    def reshape(self, shape: tuple[int, ...]) -> TensorData:
        if shape == self.shape:
            return self
        return self.derive(f"reshape{shape}", lambda a: a.reshape(shape), shape)
