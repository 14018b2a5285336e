"""Steps between the integers that a file stores and the floats that they stand for."""

from __future__ import annotations

import ml_dtypes
import numpy as np

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array, Contents, Shape, Step


class Scaled(Step):
    """`(codes - zero_point) * scale`. With a `block_size`, each of those two has a column
    for each block of a row; else they broadcast. `update` may choose new ones.
    """

    scale: TensorData
    zero_point: TensorData | int
    bits: int
    block_size: int = 0
    levels: tuple[float, ...] = ()  # what the codes stand for, if not for themselves
    # An int32 bias is in the steps of its layer's sums. It is multiplied by the weight's
    # scale if that is `implied`, and else has a `scale` that must move with the weight's.
    weight_scale: TensorData | None = None
    implied: bool = False
    limits: tuple[int, int] | None = None  # of new codes, if not all that `bits` allow

    def __str__(self) -> str:
        return "dequantize"

    def result_type(self, dtype: DType, shape: Shape) -> tuple[DType, Shape]:
        return self.scale.dtype, shape

    def spread(self, values: Array, shape: Shape) -> Array:
        """Scales or zero points, made to broadcast with codes of `shape`."""
        if not (self.block_size and values.ndim):
            return values
        return np.repeat(values, self.block_size, axis=1)[:, : shape[1]]

    def zeros(self) -> Array:
        zero = self.zero_point
        return np.asarray(zero if isinstance(zero, int) else zero.read(), np.float32)

    def step_sizes(self) -> Array:
        scale = self.scale.read().astype(np.float32)
        if self.weight_scale and self.implied:
            return scale * self.weight_scale.read().astype(np.float32)
        return scale

    def apply(self, array: Array) -> Array:
        levels = np.array(self.levels, np.float32)
        floats = levels[array] if self.levels else array.astype(np.float32)
        floats -= self.spread(self.zeros(), array.shape)
        floats *= self.spread(self.step_sizes(), array.shape)
        return floats.astype(self.scale.dtype.numpy, copy=False)

    def invert(self, result: Array, before: Contents) -> Array:
        steps: Array = result.astype(np.float64 if self.bits > 16 else np.float32)
        sizes = self.spread(self.step_sizes(), result.shape)
        steps /= np.where(sizes == 0, np.inf, sizes)
        if self.levels:
            order = np.argsort(self.levels)
            rising = np.array(self.levels)[order]
            nearest = np.searchsorted((rising[1:] + rising[:-1]) / 2, steps)
            return order[nearest].astype(before.dtype.numpy)
        if before.dtype.is_float:
            limit = float(ml_dtypes.finfo(before.dtype.numpy).max)
            return steps.clip(-limit, limit).astype(before.dtype.numpy)
        steps += self.spread(self.zeros(), result.shape)
        low, high = self.limits or code_range(before.dtype, self.bits)
        return (
            np.rint(steps, out=steps)
            .clip(low, high, out=steps)
            .astype(before.dtype.numpy)
        )


class Rounded(Step):
    """A float weight that the file itself quantizes and dequantizes again."""

    scale: TensorData
    zero_point: TensorData | int
    to: DType

    def __str__(self) -> str:
        return f"round({self.to})"

    def apply(self, array: Array) -> Array:
        zero, scale = self.zero_point, self.scale.read().astype(np.float32)
        zeros = np.asarray(zero if isinstance(zero, int) else zero.read(), np.float32)
        low, high = code_range(self.to, self.to.bits)
        steps = np.rint(array.astype(np.float32) / scale).clip(
            low - zeros, high - zeros
        )
        return np.asarray(steps * scale, array.dtype)

    def invert(self, result: Array, before: Contents) -> Array:
        return result


def code_range(dtype: DType, bits: int) -> tuple[int, int]:
    if dtype.is_unsigned:
        return 0, 2**bits - 1
    return -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
