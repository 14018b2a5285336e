"""The contents of constant tensors, read only when asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.sources import Lineage, Reader, Source
from onnx_import.ir.core.transforms import Array as Array
from onnx_import.ir.core.transforms import Permute, Regroup, Runs, Step


@dataclass(frozen=True, slots=True, eq=False)
class TensorData:
    """A constant tensor. `read` keeps nothing, so weights stream one at a time.

    The array has `dtype.numpy`: sub-byte types are unpacked, strings are `str` objects.
    It may be read-only and need not be contiguous.
    """

    dtype: DType
    shape: tuple[int, ...]
    read: Callable[[], Array]
    # One for each copy that the file has; none if the converter computed it.
    lineages: tuple[Lineage, ...] = ()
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

    @property
    def steps(self) -> tuple[Step, ...]:
        """What was done to the file's tensor, in order."""
        return self.lineages[0].steps if self.lineages else ()

    def at(self, path: str, name: str, part: str = "") -> TensorData:
        """The same tensor, known to lie at `path` in the file."""
        source = Source(path, name, self.dtype, self.shape, part)
        return replace(self, lineages=(Lineage(source),))

    def read_by(self, reader: Reader) -> TensorData:
        lineages = (
            each._replace(reader=each.reader or reader) for each in self.lineages
        )
        return replace(self, lineages=tuple(lineages))

    def made_from(self, other: TensorData) -> TensorData:
        """These contents, which the steps of `other` stand for."""
        return replace(self, lineages=other.lineages)

    def tied_to(self, other: TensorData) -> TensorData:
        """This tensor, which from now on stands for the equal `other` too."""
        added = [each for each in other.lineages if each not in self.lineages]
        return replace(self, lineages=(*self.lineages, *added)) if added else self

    def then(self, step: Step) -> TensorData:
        """The result of a step, which is computed when it is read."""
        return TensorData(
            *step.result_type(self.dtype, self.shape),
            lambda: step.apply(self.read()),
            tuple(each._replace(steps=(*each.steps, step)) for each in self.lineages),
        )

    def transpose(self, perm: tuple[int, ...] = (1, 0)) -> TensorData:
        result = self.then(Permute(perm))
        if (part := self.read_part) is None:
            return result
        return replace(
            result,
            read_part=lambda axis, *span: part(perm[axis], *span).transpose(perm),
        )

    def reshape(self, shape: tuple[int, ...]) -> TensorData:
        return self if shape == self.shape else self.then(Regroup(shape))

    def run(self, start: int, stop: int) -> TensorData:
        """A vector of some of the flattened elements."""
        is_whole = (start, stop) == (0, self.size)
        return self.reshape((stop,)) if is_whole else self.then(Runs(((start, stop),)))
