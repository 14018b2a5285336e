"""Activations with attributes or parameters. The plain ones are Unary."""

from __future__ import annotations

import math

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import (
    broadcast_values,
)
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Activation(Node):
    """Keeps the type and shape of `x`."""

    x: Value

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


class Clip(Activation):
    min: Value | None
    max: Value | None

    @property
    def is_relu6(self) -> bool:
        bounds = [b.scalar for b in (self.min, self.max) if b and b.known is not None]
        return self.x.dtype.is_float and bounds == [0, 6]

    def fold(self) -> Value | None:
        return None if self.min or self.max else self.x


@builder("Clip")
def clip(raw: RawNode) -> Clip | Value:
    """Limits: from opset 11, infinity stays infinite on a side without a bound."""
    x = raw.input(0)
    with np.errstate(over="ignore"):  # the default bounds do not fit half types
        low, high = raw.parameter("min", 1, x.dtype), raw.parameter("max", 2, x.dtype)
    if x.known is not None and all(not b or b.known is not None for b in (low, high)):
        if all(not bound or bound.rank == 0 for bound in (low, high)):
            x = raw.op("Max", x, low) if low else x
            return raw.op("Min", x, high) if high else x
    return Clip(x=x, min=_bound(raw, low, -math.inf), max=_bound(raw, high, math.inf))


def _bound(raw: RawNode, bound: Value | None, neutral: float) -> Value | None:
    if bound is None or bound.scalar == neutral:
        return None
    may_add_axes = bound.rank != 0 and not raw.input(0).rank
    return raw.op("Reshape", bound, constant([])) if may_add_axes else bound


class Gelu(Activation):
    approximate: str = "none"  # or "tanh"


@builder("Gelu")
def gelu(raw: RawNode) -> Gelu:
    return Gelu(x=raw.input(0), approximate=raw.choice("approximate", "none", "tanh"))


class Swish(Activation):
    """`x * sigmoid(alpha * x)`, which is SiLU for an alpha of 1."""

    alpha: float = 1.0


@builder("Swish")
def swish(raw: RawNode) -> Swish:
    return Swish(x=raw.input(0), alpha=raw.float("alpha"))


@builder("SwiGLU", "GeGLU")
def gated(raw: RawNode) -> Value:
    gate = swish(raw) if raw.op_type == "SwiGLU" else gelu(raw)
    return raw.op("Mul", raw.add(gate), raw.input(1))


class Rectifier(Activation):
    op: str  # LeakyRelu, Elu, Celu or ThresholdedRelu
    alpha: float


@builder("LeakyRelu", "Elu", "Celu", "ThresholdedRelu")
def rectifier(raw: RawNode) -> Rectifier:
    return Rectifier(x=raw.input(0), op=raw.op_type, alpha=raw.float("alpha"))


class Selu(Activation):
    alpha: float
    gamma: float


@builder("Selu")
def selu(raw: RawNode) -> Selu:
    return Selu(x=raw.input(0), alpha=raw.float("alpha"), gamma=raw.float("gamma"))


class HardSigmoid(Activation):
    alpha: float
    beta: float

    @property
    def is_standard(self) -> bool:
        """Whether it is `relu6(x + 3) / 6`. Some exporters round the sixth."""
        return self.beta == 0.5 and math.isclose(self.alpha, 1 / 6, rel_tol=3e-6)


@builder("HardSigmoid")
def hard_sigmoid(raw: RawNode) -> HardSigmoid:
    return HardSigmoid(x=raw.input(0), alpha=raw.float("alpha"), beta=raw.float("beta"))


class Shrink(Activation):
    threshold: float
    bias: float


@builder("Shrink")
def shrink(raw: RawNode) -> Value:
    x = raw.input(0)
    exact = DType.FLOAT32 if x.dtype.bits <= 16 else DType.FLOAT64
    wide = x if x.dtype.is_float else raw.op("Cast", x, to=exact)
    node = Shrink(x=wide, threshold=raw.float("lambd"), bias=raw.float("bias"))
    return raw.op("Cast", raw.add(node), to=x.dtype)


class PRelu(Activation):
    slope: Value
    per_channel: bool  # the slope has one element, or one for each index of axis 1

    def infer(self) -> TensorType:
        x = self.x
        shape = x.shape if self.per_channel else broadcast_values(x, self.slope)
        return TensorType(x.dtype, shape)


@builder("PRelu")
def prelu(raw: RawNode) -> PRelu:
    x, slope = raw.input(0), raw.input(1)
    # Before opset 7, a vector went with the channels rather than with the last axis.
    is_legacy = raw.version < 7 and slope.rank == 1 and x.rank != 1
    if is_legacy and x.static_shape and slope.dim(0) not in (1, x.dim(1)):
        is_legacy = False  # it fits only the last axis
    return PRelu(x=x, slope=slope, per_channel=is_legacy or _is_per_channel(x, slope))


def _is_per_channel(x: Value, slope: Value) -> bool:
    shape, rank = slope.static_shape, x.rank or 0
    if shape is None or len(shape) > rank:
        return False
    aligned = (1,) * (rank - len(shape)) + shape
    return all(
        size == 1 or (axis == 1 and x.dim(1) != 1) for axis, size in enumerate(aligned)
    )
