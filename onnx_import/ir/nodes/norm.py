"""Normalization layers."""

from __future__ import annotations

import math

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Normalization(Node):
    x: Value
    epsilon: float

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


class TrailingNorm(Normalization):
    """Over the axes from `axis` on. Parameters have exactly the shape of those axes."""

    axis: int
    scale: Value | None = None

    def normalized_shape(self) -> tuple[Dim, ...] | None:
        if self.scale and self.scale.static_shape:
            return self.scale.shape
        return self.x.shape and self.x.shape[self.x.axis(self.axis) :]

    def fits(self, parameter: Value) -> bool:
        """Whether a parameter that broadcasts to `x` covers just the normalized axes."""
        x, shape = self.x, parameter.shape
        if shape is None or parameter.dtype is not x.dtype:
            return False
        if len(shape) != (x.rank or 0) - x.axis(self.axis) or not shape:
            return False
        return all(
            dim == x.dim(axis) or (isinstance(dim, int) and dim > 1)
            for axis, dim in enumerate(shape, -len(shape))
        )


class LayerNorm(TrailingNorm):
    bias: Value | None = None


class RMSNorm(TrailingNorm):
    pass


def with_affine(
    raw: RawNode, norm: TrailingNorm, scale: Value, bias: Value | None = None
) -> Value:
    """Add `norm`. Parameters that do not fit into it are applied after it."""
    if not norm.fits(scale):
        plain = raw.op("Cast", raw.add(norm), to=scale.dtype)
        result = raw.op("Mul", plain, scale)
    elif bias and norm.fits(bias):
        return raw.add(norm.replace(scale=scale, bias=bias))
    else:
        result = raw.add(norm.replace(scale=scale))
    return raw.op("Add", result, bias) if bias else result


@builder("LayerNormalization")
def layer_norm(raw: RawNode) -> list[Value]:
    x, scale, stash = raw.input(0), raw.input(1), raw.dtype("stash_type")
    if x.dtype.bits < scale.dtype.bits:  # the result has the type of the scale
        x = raw.op("Cast", x, to=scale.dtype)
    norm = LayerNorm(x=x, axis=raw.int("axis"), epsilon=raw.float("epsilon"))
    result = with_affine(raw, norm, scale, raw.optional(2))
    if not (raw.has_output(1) or raw.has_output(2)):
        return [result]
    end = constant(0) if norm.axis < 0 else raw.op("Size", raw.op("Shape", x))
    axes = raw.op("Range", constant(norm.axis), end, constant(1))
    mean, variance = _moments(raw, raw.op("Cast", x, to=stash), axes)
    return [result, mean, _inverse_std(raw, variance, norm.epsilon)]


def _moments(raw: RawNode, x: Value, axes: Value) -> tuple[Value, Value]:
    mean = raw.op("ReduceMean", x, axes)
    squares = raw.op("Pow", raw.op("Sub", x, mean), constant(2, x.dtype))
    return mean, raw.op("ReduceMean", squares, axes)


def _inverse_std(raw: RawNode, variance: Value, epsilon: float) -> Value:
    padded = raw.op("Add", variance, constant(epsilon, variance.dtype))
    return raw.op("Reciprocal", raw.op("Sqrt", padded))


@builder("RMSNormalization")
def rms_norm(raw: RawNode) -> Value:
    raw.ignore("stash_type")  # torch computes in float32 or wider
    norm = RMSNorm(x=raw.input(0), axis=raw.int("axis"), epsilon=raw.float("epsilon"))
    return with_affine(raw, norm, raw.input(1))


class GroupNorm(Normalization):
    """Parameters are vectors with one element per channel."""

    groups: int
    scale: Value | None = None
    bias: Value | None = None


@builder("GroupNormalization")
def group_norm(raw: RawNode) -> GroupNorm:
    raw.ignore("stash_type")  # torch computes in float32 or wider
    x, groups = raw.input(0), raw.int("num_groups")

    def per_channel(vector: Value) -> Value:
        if raw.version >= 21 or vector.dim(0) == x.dim(1):
            return vector
        column = raw.op("Unsqueeze", vector, constant([1]))
        grid = raw.op("Expand", column, constant([1, x.dim(1) // groups]))
        return raw.op("Reshape", grid, constant([-1]))

    scale, bias = map(per_channel, raw.variadic(1))
    epsilon = raw.float("epsilon")
    return GroupNorm(x=x, groups=groups, scale=scale, bias=bias, epsilon=epsilon)


class InstanceNorm(Normalization):
    scale: Value
    bias: Value
    may_be_single: bool = False  # an instance may have just one element


@builder("InstanceNormalization")
def instance_norm(raw: RawNode) -> InstanceNorm:
    x, scale, bias = raw.variadic()
    fixed = [dim for dim in (x.shape or ())[2:] if isinstance(dim, int)]
    # What PyTorch exported could not run on a single element in the first place.
    is_excluded = raw.owner.provenance.from_pytorch and x.static_shape is None
    return InstanceNorm(
        x=x,
        scale=scale,
        bias=bias,
        epsilon=raw.float("epsilon"),
        may_be_single=math.prod(fixed) <= 1 and not is_excluded,
    )


class BatchNorm(Normalization):
    """With given statistics, over axis 1. Parameters are vectors of the type of `x`."""

    scale: Value
    bias: Value
    mean: Value
    variance: Value
    momentum: float = 0.9  # the share of the old statistics, as in ONNX


@builder("BatchNormalization")
def batch_norm(raw: RawNode) -> list[Value]:
    """Limits: training mode needs an input of known rank."""
    raw.ignore("is_test", "spatial")  # the outputs and the parameters' rank tell
    original = raw.input(0)
    types = {value.dtype for value in raw.variadic()}
    wide = max(types, key=lambda dtype: dtype.bits)
    wide = DType.FLOAT32 if len(types) > 1 and wide.bits < 32 else wide
    x, *parameters = (raw.op("Cast", value, to=wide) for value in raw.variadic())
    is_flattened = x.rank == 1 or (parameters[0].rank or 1) > 1
    if is_flattened:
        x = raw.op("Flatten", x, axis=1)
        parameters = [raw.op("Reshape", p, constant([-1])) for p in parameters]
    scale, bias, mean, variance = parameters
    norm = BatchNorm(
        x=x,
        scale=scale,
        bias=bias,
        mean=mean,
        variance=variance,
        epsilon=raw.float("epsilon"),
        momentum=raw.float("momentum"),
    )
    statistics: list[Value] = []
    if raw.flag("training_mode") or any(map(raw.has_output, range(1, 5))):
        norm, statistics = _with_batch_statistics(raw, norm)
    result = raw.add(norm)
    if is_flattened:
        result = raw.op("Reshape", result, raw.op("Shape", original), allowzero=1)
    return [raw.op("Cast", result, to=original.dtype), *statistics]


def _with_batch_statistics(
    raw: RawNode, norm: BatchNorm
) -> tuple[BatchNorm, list[Value]]:
    if norm.x.rank is None:
        raise UnsupportedError("training mode needs an input of known rank")
    moments = _moments(raw, norm.x, constant([0, *range(2, norm.x.rank)]))
    mean, variance = (raw.op("Reshape", m, constant([-1])) for m in moments)

    def blend(old: Value, new: Value) -> Value:
        kept = raw.op("Mul", old, constant(norm.momentum, old.dtype))
        added = raw.op("Mul", new, constant(1 - norm.momentum, old.dtype))
        return raw.op("Add", kept, added)

    outputs = [blend(norm.mean, mean), blend(norm.variance, variance)]
    if raw.version < 14:  # onnxruntime's saved_var is the inverse deviation
        outputs += [mean, _inverse_std(raw, variance, norm.epsilon)]
    outputs = [raw.op("Cast", value, to=raw.input(3).dtype) for value in outputs]
    return norm.replace(mean=mean, variance=variance), outputs


class LpNorm(Node):
    x: Value
    axis: int
    p: int

    def infer(self) -> TensorType:
        self.x.axis(self.axis)
        return TensorType(self.x.dtype, self.x.shape)


@builder("LpNormalization")
def lp_norm(raw: RawNode) -> LpNorm:
    if raw.int("p") not in (1, 2):
        raise InvalidModelError("attribute p must be 1 or 2")
    return LpNorm(x=raw.input(0), axis=raw.int("axis"), p=raw.int("p"))


@builder("MeanVarianceNormalization")
def mean_variance_norm(raw: RawNode) -> Value:
    """Limits: before opset 9 the statistics span the batch too, as in onnxruntime."""
    x, axes = raw.input(0), raw.ints("axes")
    if raw.flag("across_channels") and not raw.has("axes"):
        axes = (0, 1, 2, 3)
    wide = raw.op("Cast", x, to=DType.FLOAT32) if x.dtype.bits < 32 else x
    mean, variance = _moments(raw, wide, constant(axes))
    epsilon = constant(raw.float("epsilon", 1e-9), wide.dtype)
    y = raw.op("Sub", wide, mean)
    if raw.int("normalize_variance", 1) == 1:
        y = raw.op("Div", y, raw.op("Add", raw.op("Sqrt", variance), epsilon))
    return raw.op("Cast", y, to=x.dtype)
