"""Normalizations that exporters spell out. Their weights are added as for any layer."""

from __future__ import annotations

import math

from onnx_import.ir.analysis.uniform import fill_of
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value
from onnx_import.ir.core.sizes import Size
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.norm import (
    GroupNorm,
    InstanceNorm,
    LayerNorm,
    RMSNorm,
    TrailingNorm,
)
from onnx_import.ir.nodes.pooling import GlobalAveragePool
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Reshape, Transpose, Unsqueeze
from onnx_import.ir.passes.cleanup.identities import restores_axes
from onnx_import.ir.passes.pattern import Match, Number, Pattern, Var, fuses, op
from onnx_import.ir.passes.rewrite import Declined, Replacement, Rewriter, Rules
from onnx_import.ir.reader.raw import shortest

RULES = Rules()

x, scale, bias = Var("x"), Var("scale"), Var("bias")


def _mean(of: Pattern, keepdims: bool = True) -> Pattern:
    mean = op(Reduce, of, op="Mean", keepdims=keepdims)
    return mean | op(GlobalAveragePool, of) if keepdims else mean


def _square(of: Pattern) -> Pattern:
    return of**2 | of * of


def _variance_from_squares(keepdims: bool) -> Pattern:
    difference = _mean(_square(x), keepdims) - _square(_mean(x, keepdims))
    return op("Max", difference, 0) | difference


def _normalized(value: Pattern, variance: Pattern) -> Pattern:
    padded = variance + Number("epsilon")
    inverse = op("Rsqrt", padded)
    return value / (op("Sqrt", padded) | padded**0.5) | value * (
        inverse | inverse * scale
    )


_centre = _mean(x) | op(Unsqueeze, _mean(x, keepdims=False))
_variance = (
    _mean(_square(x - _centre))
    | _variance_from_squares(keepdims=True)
    | op(Unsqueeze, _variance_from_squares(keepdims=False))
)
_gain = Var("gain", op("Rsqrt", _variance + Number("epsilon")) * scale)
_keras_form = x * _gain + (bias - _centre * _gain)


@fuses(RULES, _normalized(x - _centre, _variance) | _keras_form)
def layer_norm(match: Match, rewriter: Rewriter) -> Replacement:
    return _norm(LayerNorm, match, rewriter)


@fuses(RULES, _normalized(x, _mean(_square(x))))
def rms_norm(match: Match, rewriter: Rewriter) -> Replacement:
    return _norm(RMSNorm, match, rewriter)


def _common_axes(match: Match) -> tuple[int, ...] | None:
    """The axes that all statistics of a match are taken over."""
    reductions = [part for part in match.parts if isinstance(part, Reduce)]
    restorers = [part for part in match.parts if isinstance(part, Unsqueeze)]
    if not all(restores_axes(part, reductions[0]) for part in restorers):
        return None
    found = {part.reduced_axes() for part in reductions}
    for pool in (part for part in match.parts if isinstance(part, GlobalAveragePool)):
        # tf2onnx writes the mean over the last of three axes so.
        found.add((2,) if pool.x.rank == 3 else None)
    axes, *others = found
    return None if others else axes


def _norm(kind: type[TrailingNorm], match: Match, rewriter: Rewriter) -> Replacement:
    value, axes, epsilon = match.x, _common_axes(match), match.epsilon
    if not axes:
        raise Declined("its statistics are not known to be over the same axes")
    if not 0 <= epsilon < math.inf:
        raise Declined(f"its epsilon is {epsilon}")
    end = 0 if value.rank is None else value.rank
    is_trailing = axes == tuple(range(end - len(axes), end))
    if not is_trailing and (len(axes) > 1 or value.rank is None):
        raise Declined("over such axes it is an instance or batch norm")
    if value.dtype is not DType.FLOAT64:
        epsilon = shortest(epsilon)
    perm = (*(axis for axis in range(end) if axis not in axes), *axes)
    if not is_trailing:
        value = rewriter.add(Transpose(x=value, perm=perm))
    node: Node = kind(x=value, axis=-len(axes), epsilon=epsilon)
    if not is_trailing:
        node = Transpose(x=rewriter.add(node), perm=tuple(map(perm.index, range(end))))
    if match.scale:
        node = Binary(op="Mul", a=rewriter.add(node), b=match.scale)
    return Binary(op="Add", a=rewriter.add(node), b=match.bias) if match.bias else node


@RULES.on(Cast)
def norm_between_casts(node: Cast, rewriter: Rewriter) -> Replacement:
    """PyTorch computes a norm of 16-bit floats in float32 anyway."""
    norm = rewriter.local(node.x)
    if not isinstance(norm, TrailingNorm) or len(norm.inputs) > 1:
        return None
    widened = rewriter.local(norm.x)
    if not isinstance(widened, Cast) or widened.to is not DType.FLOAT32:
        return None
    is_half = node.to in (DType.FLOAT16, DType.BFLOAT16)
    return norm.replace(x=widened.x) if is_half and widened.x.dtype is node.to else None


def is_placeholder(parameter: Value, number: float) -> bool:
    """Whether a norm's parameter is only there because ONNX requires one."""
    if parameter.role is Role.UNKNOWN and parameter.array is not None:
        return bool((parameter.array == number).all())
    return fill_of(parameter) == number


_by_groups = Var("normalized", op(InstanceNorm, op(Reshape, x)))


@fuses(RULES, Var("result", op(Reshape, _by_groups)))
def group_norm(match: Match, rewriter: Rewriter) -> Replacement:
    norm, shape = match.normalized.producer, match.x.shape
    if shape is None or len(shape) < 2 or norm.x.rank is None or norm.x.rank < 3:
        raise Declined("its input is not known to have channels")
    channels, (batch, groups) = shape[1], norm.x.shape[:2]
    if not (isinstance(channels, int) and isinstance(groups, int) and groups):
        raise Declined("the number of channels or groups is not fixed")
    if channels % groups or batch != shape[0]:
        raise Declined("the first Reshape does not split the channels into groups")
    if channels == groups and norm.may_be_single:
        raise Declined("a group may hold a single element, which PyTorch refuses")
    if match.result.producer.shape.dims != list(shape):
        raise Declined("the second Reshape does not restore the shape")
    if not (is_placeholder(norm.scale, 1) and is_placeholder(norm.bias, 0)):
        raise Declined("the groups have weights of their own")
    return GroupNorm(x=match.x, groups=groups, epsilon=norm.epsilon)


@RULES.on("Mul")
def one_group_per_channel(node: Binary, rewriter: Rewriter) -> Replacement:
    """The reshapes around such a GroupNorm of a signal change nothing, and are gone."""
    norm = rewriter.local(node.a)
    if not isinstance(norm, InstanceNorm) or norm.may_be_single or not node.b.data:
        return None
    channels = norm.x.dim(1)
    if norm.x.rank != 3 or node.b.shape != (channels, 1) or isinstance(channels, Size):
        return None
    if not (is_placeholder(norm.scale, 1) and is_placeholder(norm.bias, 0)):
        return None
    grouped = GroupNorm(x=norm.x, groups=channels, epsilon=norm.epsilon)
    return node.replace(a=rewriter.add(grouped))
