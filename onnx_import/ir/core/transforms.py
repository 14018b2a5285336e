"""The steps by which a tensor of the file becomes one that a layer stores, and back."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from onnx_import.ir.core.dtypes import DType

Array = NDArray[Any]
Shape = tuple[int, ...]


class Contents(Protocol):
    """A constant that is read only if need be."""

    @property
    def dtype(self) -> DType: ...
    @property
    def shape(self) -> Shape: ...
    def read(self) -> Array: ...


class NotInvertible(Exception):
    """No operand gives this result. The message says why."""


@dataclass_transform(frozen_default=True)
class Step:
    """Subclasses become frozen dataclasses. Their names and fields are in weights files."""

    kinds: ClassVar[dict[str, type[Step]]] = {}

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
        Step.kinds[cls.__name__] = cls

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, shape

    def apply(self, array: Array) -> Array:
        raise NotImplementedError

    def invert(self, result: Array, before: Contents) -> Array:
        """The operand that gives `result`. What that leaves open stays as `before`."""
        raise NotImplementedError


class Permute(Step):
    perm: tuple[int, ...]

    def __str__(self) -> str:
        return f"transpose{self.perm}"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, tuple(shape[axis] for axis in self.perm)

    def apply(self, array: Array) -> Array:
        return array.transpose(self.perm)

    def invert(self, result: Array, before: Contents) -> Array:
        return result.transpose(np.argsort(self.perm))


class Regroup(Step):
    shape: Shape

    def __str__(self) -> str:
        return f"reshape{self.shape}"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, self.shape

    def apply(self, array: Array) -> Array:
        return array.reshape(self.shape)

    def invert(self, result: Array, before: Contents) -> Array:
        return result.reshape(before.shape)


class Repeat(Step):
    """Broadcasts."""

    shape: Shape

    def __str__(self) -> str:
        return f"expand{self.shape}"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, self.shape

    def apply(self, array: Array) -> Array:
        return np.broadcast_to(array, self.shape)

    def invert(self, result: Array, before: Contents) -> Array:
        aligned = (1,) * (result.ndim - len(before.shape)) + before.shape
        first = np.asarray(result[tuple(slice(size) for size in aligned)])
        if not np.array_equal(self.apply(first), result):
            raise NotInvertible("the file has one number where it now has several")
        return first.reshape(before.shape)


class Convert(Step):
    """Changes the element type. `offset` moves integers between signed and unsigned."""

    to: DType
    offset: int = 0

    def __str__(self) -> str:
        return f"add({self.offset})" if self.offset else f"cast({self.to})"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return self.to, shape

    def apply(self, array: Array) -> Array:
        moved = array.astype(np.int16) + self.offset if self.offset else array
        return np.asarray(moved).astype(self.to.numpy)

    def invert(self, result: Array, before: Contents) -> Array:
        moved = result.astype(np.int16) - self.offset if self.offset else result
        with np.errstate(all="ignore"):
            array = np.asarray(moved).astype(before.dtype.numpy)
        if before.dtype.is_integer and not np.array_equal(array.astype(int), moved):
            raise NotInvertible(f"its values do not fit {before.dtype}")
        return array


class Runs(Step):
    """Joins runs of the flattened elements, each from a start to a stop."""

    runs: tuple[tuple[int, int], ...]

    def __str__(self) -> str:
        return f"flat_ranges{self.runs}"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, (sum(stop - start for start, stop in self.runs),)

    def apply(self, array: Array) -> Array:
        flat = array.reshape(-1)
        return np.concatenate([flat[start:stop] for start, stop in self.runs])

    def invert(self, result: Array, before: Contents) -> Array:
        flat = before.read().flatten()
        flat[np.concatenate([np.arange(*run) for run in self.runs])] = result
        return flat.reshape(before.shape)


class UnpackBits(Step):
    """Gives each field of a matrix of bytes its own byte."""

    bits: int
    columns: int
    high_first: bool = False

    def __str__(self) -> str:
        return f"unpack({self.bits})"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, (shape[0], self.columns)

    def _fields(self, array: Array) -> Array:
        fields = [array >> low & 2**self.bits - 1 for low in range(0, 8, self.bits)]
        fields = fields[::-1] if self.high_first else fields
        return np.stack(fields, axis=-1).reshape(len(array), -1)

    def apply(self, array: Array) -> Array:
        return self._fields(array)[:, : self.columns]

    def invert(self, result: Array, before: Contents) -> Array:
        if result.max(initial=0) >= 2**self.bits:
            raise NotInvertible(f"its values do not fit {self.bits} bits")
        fields, count = self._fields(before.read()), 8 // self.bits
        fields[:, : self.columns] = result
        parts = [fields[:, index::count] for index in range(count)]
        return _packed(parts[::-1] if self.high_first else parts, self.bits)


class PackPlanes(Step):
    """Packs a matrix into `width` bytes a row, whose low bits hold the first columns."""

    bits: int
    width: int

    def __str__(self) -> str:
        return f"pack_planes({self.bits})"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return DType.UINT8, (shape[0], self.width)

    def apply(self, array: Array) -> Array:
        array, planes = array.view(np.uint8), 8 // self.bits
        if missing := planes * self.width - array.shape[1]:
            array = np.pad(array, ((0, 0), (0, missing)))
        return _packed(np.split(array, planes, axis=1), self.bits)

    def invert(self, result: Array, before: Contents) -> Array:
        planes = [result >> low & 2**self.bits - 1 for low in range(0, 8, self.bits)]
        return np.hstack(planes)[:, : before.shape[1]].view(before.dtype.numpy)


def _packed(fields: list[Array], bits: int) -> Array:
    first, *others = fields
    return sum((field << bits * i for i, field in enumerate(others, 1)), first)


class PairWeights(Step):
    """From libsvm's coefficients to a row over all support vectors for each two classes.

    libsvm keeps, for each vector, one coefficient against each of the other classes.
    """

    counts: tuple[int, ...]  # of each class's vectors

    @property
    def has_gaps(self) -> bool:
        """Whether the result has zeros, for which the file has no place."""
        return len(self.counts) > 2

    def __str__(self) -> str:
        return f"pair_weights{self.counts}"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return dtype, (math.comb(len(self.counts), 2), sum(self.counts))

    def _positions(self) -> Array:
        """Where each element comes from, or -1 for a zero."""
        classes, total = len(self.counts), sum(self.counts)
        table = np.arange((classes - 1) * total).reshape(classes - 1, total)
        owner = np.repeat(np.arange(classes), self.counts)
        return np.array(
            [
                np.select([owner == i, owner == j], [table[j - 1], table[i]], -1)
                for i, j in itertools.combinations(range(classes), 2)
            ]
        )

    def apply(self, array: Array) -> Array:
        positions = self._positions()
        return np.where(positions < 0, 0, array[positions]).astype(array.dtype)

    def invert(self, result: Array, before: Contents) -> Array:
        positions, array = self._positions(), before.read().copy()
        if result[positions < 0].any():
            raise NotInvertible("a vector counts for two classes that are not its own")
        array[positions[positions >= 0]] = result[positions >= 0]
        return array


class Tabulate(Step):
    """Stands for a table that a builder laid out from several tensors of the file."""

    table: str

    def __str__(self) -> str:
        return f"tabulate({self.table})"

    def apply(self, array: Array) -> Array:
        raise NotInvertible("the table is made from several of the file's tensors")

    def invert(self, result: Array, before: Contents) -> Array:
        return self.apply(result)


class Leaves(Tabulate):
    """The table of a forest's leaf values, which is one tensor of the file after all."""

    # For each cell, its place in the list, or -1. They are too many for a weights file.
    places: Array | None = field(default=None, compare=False)
    # Whether the signs decide how the scores are read, as for two classes.
    keeps_signs: bool = False

    def invert(self, result: Array, before: Contents) -> Array:
        if (places := self.places) is None:
            return super().invert(result, before)
        if (np.isfinite(gaps := result[places < 0]) & (gaps != 0)).any():
            raise NotInvertible("a leaf now scores a target that it had no entry for")
        array = before.read().flatten()
        had_negatives = (array < 0).any()
        array[places[places >= 0]] = result[places >= 0]
        if self.keeps_signs and (array < 0).any() != had_negatives:
            raise NotInvertible(
                "a negative leaf changes how onnxruntime reads the scores"
            )
        return array.reshape(before.shape)
