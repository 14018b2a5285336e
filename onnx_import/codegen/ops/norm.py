from __future__ import annotations

import dataclasses
from typing import Any

import numpy

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    unless,
)
from onnx_import.codegen.python.symbols import F, nn, torch
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value
from onnx_import.ir.nodes.norm import (
    BatchNorm,
    GroupNorm,
    InstanceNorm,
    LayerNorm,
    LpNorm,
    RMSNorm,
    TrailingNorm,
)

_DEFAULT_EPS = 1e-5


def _layer_shape(scale: Value | None) -> int | tuple[int, ...] | None:
    """The size argument of a layer that stores `scale`, if it is a constant."""
    if scale is None or scale.data is None:
        return None
    shape = scale.data.shape
    return shape[0] if len(shape) == 1 else shape


def _normalized_shape(node: TrailingNorm, ctx: Context) -> Any:
    shape = node.normalized_shape()
    if shape and all(isinstance(dim, int) for dim in shape):
        return shape
    return ctx.tensor(node.x).shape[node.axis :]


@implements(LayerNorm)
def layer_norm(node: LayerNorm, ctx: Context) -> Expr:
    x, eps = ctx.tensor(node.x), unless(node.epsilon, _DEFAULT_EPS)
    if shape := _layer_shape(node.scale):
        init = nn.LayerNorm(shape, eps=eps, bias=unless(node.bias is not None, True))
        if layer := ctx.layer(init, "norm", weight=node.scale, bias=node.bias):
            return layer(x)
    weight, bias = ctx.optional(node.scale), ctx.optional(node.bias)
    return F.layer_norm(
        x, _normalized_shape(node, ctx), weight=weight, bias=bias, eps=eps
    )


@implements(RMSNorm)
def rms_norm(node: RMSNorm, ctx: Context) -> Expr:
    x, eps = ctx.tensor(node.x), node.epsilon
    if shape := _layer_shape(node.scale):
        if layer := ctx.layer(nn.RMSNorm(shape, eps=eps), "norm", weight=node.scale):
            return layer(x)
    weight = ctx.optional(node.scale)
    return F.rms_norm(x, _normalized_shape(node, ctx), weight=weight, eps=eps)


@implements(GroupNorm)
def group_norm(node: GroupNorm, ctx: Context) -> Expr:
    x, eps = ctx.tensor(node.x), unless(node.epsilon, _DEFAULT_EPS)
    if node.bias and (channels := _layer_shape(node.scale)):
        init = nn.GroupNorm(node.groups, channels, eps=eps)
        if layer := ctx.layer(init, "norm", weight=node.scale, bias=node.bias):
            return layer(x)
    weight, bias = ctx.optional(node.scale), ctx.optional(node.bias)
    return F.group_norm(x, node.groups, weight=weight, bias=bias, eps=eps)


def _is_filled(parameter: Value, number: float) -> bool:
    """Whether an exporter made the parameter up, because ONNX requires one."""
    array = parameter.array if parameter.role is Role.CONSTANT else None
    return array is not None and bool((array == number).all())


@implements(InstanceNorm)
def instance_norm(node: InstanceNorm, ctx: Context) -> Expr:
    x, eps = ctx.tensor(node.x), unless(node.epsilon, _DEFAULT_EPS)
    channels, rank = _layer_shape(node.scale), node.x.rank
    is_plain = _is_filled(node.scale, 1) and _is_filled(node.bias, 0)
    if is_plain and (rank or 0) >= 3 and not node.may_be_single:
        return F.instance_norm(x, eps=eps)
    if channels:
        if rank in (3, 4, 5) and not node.may_be_single:
            init = getattr(nn, f"InstanceNorm{rank - 2}d")(
                channels, eps=eps, affine=True
            )
        else:
            dtype = None if node.x.dtype is DType.FLOAT32 else torch_dtype(node.x.dtype)
            init = ctx.helper("InstanceNorm")(channels, eps=eps, dtype=dtype)
        if layer := ctx.layer(init, "norm", weight=node.scale, bias=node.bias):
            return layer(x)
    weight, bias = ctx.tensor(node.scale), ctx.tensor(node.bias)
    return torch.group_norm(x, ctx.size(node.x, 1), weight, bias, eps=eps)


@implements(BatchNorm)
def batch_norm(node: BatchNorm, ctx: Context) -> Expr:
    x, eps = ctx.tensor(node.x), unless(node.epsilon, _DEFAULT_EPS)
    rank = node.x.rank
    if channels := _layer_shape(node.scale):
        kind = {4: nn.BatchNorm2d, 5: nn.BatchNorm3d}.get(rank or 0, nn.BatchNorm1d)
        momentum = unless(round(1 - node.momentum, 7), 0.1)
        if layer := ctx.layer(
            kind(channels, eps=eps, momentum=momentum),
            "bn",
            weight=node.scale,
            bias=node.bias,
            running_mean=_statistic(node.mean),
            running_var=_statistic(node.variance),
            num_batches_tracked=TensorData.of(numpy.zeros((), numpy.int64)),
        ):
            if rank in (2, 3, 4, 5):
                return layer(x)
            return layer(x.unsqueeze(-1).flatten(2)).reshape_as(x)
    statistics = [
        ctx.buffer(value.data, name) if value.data else ctx.tensor(value)
        for value, name in ((node.mean, "running_mean"), (node.variance, "running_var"))
    ]
    affine = ctx.tensor(node.scale), ctx.tensor(node.bias)
    return ctx.helper("normalize_channels")(x, *statistics, *affine, eps=eps)


def _statistic(value: Value) -> Weight | Value:
    return (
        dataclasses.replace(Weight.of(value), is_buffer=True) if value.data else value
    )


@implements(LpNorm)
def lp_norm(node: LpNorm, ctx: Context) -> Expr:
    return ctx.helper("lp_normalize")(ctx.tensor(node.x), p=node.p, dim=node.axis)
