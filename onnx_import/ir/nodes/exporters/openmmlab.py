"""The operators of mmcv and mmdeploy, in terms of the standard ones."""

from __future__ import annotations

from collections.abc import Callable

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.exporters import aten_layers, aten_math
from onnx_import.ir.nodes.exporters.aten import AtenCall, Call
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import B, Built, builder


def _operator(*names: str) -> Callable[[B], B]:
    """mmdeploy took these over from mmcv, and files have them in either domain."""
    return lambda build: builder(*names, domain="mmdeploy")(
        builder(*names, domain="mmcv")(build)
    )


@_operator("grid_sampler")
def grid_sampler(raw: RawNode) -> Built:
    raw.int("align_corners")  # required here, while ATen has a default
    return aten_layers.grid_sampler(Call(raw, raw.op_type))


@builder("cummax", "cummin", domain="mmcv")
def running_extreme(raw: RawNode) -> Built:
    return aten_math.running_extreme(Call(raw, raw.op_type))


@builder("MMCVCornerPool", domain="mmcv")
def corner_pool(raw: RawNode) -> Value:
    x = raw.input(0)
    side = aten_layers.numbered(
        "mode", raw.int("mode"), "top", "bottom", "left", "right"
    )
    axis = 2 if side in ("top", "bottom") else 3

    def oriented(value: Value) -> Value:
        backwards = map(constant, ([-1], [-(2**63)], [axis], [-1]))
        return raw.op("Slice", value, *backwards) if side in ("top", "left") else value

    maxima = AtenCall(
        function="cummax",
        operands=(oriented(x),),
        keywords=("dim",),
        arguments=(axis,),
        types=(TensorType(x.dtype, x.shape), TensorType(DType.INT64, x.shape)),
    )
    return oriented(raw.add(maxima))


@_operator("MMCVDeformConv2d", "MMCVModulatedDeformConv2d")
def deform_conv(raw: RawNode) -> Value:
    # The channels of the offsets tell their groups, and the step only saves memory.
    raw.ignore("deform_groups", "deformable_groups", "deformable_group", "im2col_step")
    if raw.flag("bias"):
        raise UnsupportedError("mmcv has no bias without modulation")
    if raw.op_type == "MMCVDeformConv2d":
        weight, bias, mask = raw.input(2), None, None
    else:
        mask, weight, bias = raw.input(2), raw.input(3), raw.optional(4)
    return raw.op(
        "DeformConv",
        *(raw.input(0), weight, raw.input(1), bias, mask),
        strides=_pair(raw, "stride"),
        pads=_pair(raw, "padding") * 2,
        dilations=_pair(raw, "dilation"),
        group=raw.int("groups" if raw.has("groups") else "group", 1),
    )


def _pair(raw: RawNode, name: str) -> tuple[int, ...]:
    numbers = raw.int_or_ints(name)
    return numbers * 2 if len(numbers) == 1 else numbers


@_operator("MMCVRoiAlign")
def roi_align(raw: RawNode) -> Value:
    """Limits: the mode is `avg`."""
    regions = raw.input(1)
    images = raw.op("Gather", regions, constant(0), axis=1)
    shift = "half_pixel" if raw.flag("aligned") else "output_half_pixel"
    return raw.op(
        "RoiAlign",
        raw.input(0),
        raw.op("Slice", regions, *map(constant, ([1], [5], [1]))),
        raw.op("Cast", images, to=DType.INT64),
        coordinate_transformation_mode=shift,
        mode=raw.choice("mode", "avg"),
        output_height=raw.int("output_height"),
        output_width=raw.int("output_width"),
        sampling_ratio=raw.int("sampling_ratio"),
        spatial_scale=raw.float("spatial_scale"),
    )


@builder("MMCVInstanceNormalization", domain="mmcv")
@builder("TRTInstanceNormalization", domain="mmdeploy")
def instance_norm(raw: RawNode) -> Value:
    epsilon = raw.float("epsilon", 1e-5)
    return raw.op("InstanceNormalization", *raw.inputs, epsilon=epsilon)


@_operator("ScatterND")
def scatter_nd(raw: RawNode) -> Value:
    indices = raw.op("Cast", raw.input(1), to=DType.INT64)
    return raw.op("ScatterND", raw.input(0), indices, raw.input(2))


@builder("GatherTopk", domain="mmdeploy")
def gather_top_k(raw: RawNode) -> Value:
    """Each row of the indices picks along the axis that follows its leading ones."""
    indices = raw.op("Cast", raw.input(1), to=DType.INT64)
    if not indices.rank:
        raise UnsupportedError("the rank of its indices must be known")
    columns = raw.op("Unsqueeze", indices, constant([-1]))
    return raw.op("GatherND", raw.input(0), columns, batch_dims=indices.rank - 1)
