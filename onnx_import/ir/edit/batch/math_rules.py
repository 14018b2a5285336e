"""Batch rules for arithmetic and layers."""

from __future__ import annotations

import math

from onnx_import.ir.edit.batch.rules import (
    BAKED,
    Positions,
    apart_from,
    broadcast,
    rule,
    share,
    without,
)
from onnx_import.ir.edit.batch.step import Position, Step, require


@rule(
    """Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot
    BitwiseOr BitwiseXor Cast Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp Floor Gelu
    Greater GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less
    LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not Or Pow PRelu Reciprocal Relu Round
    Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Swish Tan Tanh
    ThresholdedRelu Where Xor Dropout"""
)
@rule("BiasGelu FastGelu Gelu QuickGelu", "com.microsoft")
def elementwise(step: Step) -> Positions:
    if (axis := step.attribute("axis")) is not None:  # broadcasting before opset 7
        return [apart_from(step, range(axis, axis + len(step.shape(1))))]
    return [broadcast(step, range(len(step.node.input)))] * len(step.node.output)


@rule("CastLike")
def cast_like(step: Step) -> Positions:
    return [step.position(0)]


@rule("QuantizeLinear DequantizeLinear")
def quantize(step: Step) -> Positions:
    if step.attribute("block_size"):
        return [broadcast(step, range(3))]
    is_per_axis = math.prod(step.shape(1)) != 1
    return [apart_from(step, [step.attribute("axis", 1)] if is_per_axis else [])]


@rule("Expand")
def expand(step: Step) -> Positions:
    step.batched()
    position = broadcast(step, [0])
    if step.output_shape[position.axis] != 1:
        target = step.parameter("shape", 1) or []
        if (axis := position.axis - len(step.output_shape)) >= -len(target):
            target[axis] = 1
            step.set_parameter("shape", 1, target)
    return [position]


@rule(
    """AveragePool BatchNormalization Conv ConvInteger ConvTranspose DepthToSpace
    GlobalAveragePool GlobalLpPool GlobalMaxPool GroupNormalization InstanceNormalization
    LpPool LRN MaxPool QLinearConv SpaceToDepth"""
)
def layer(step: Step) -> Positions:
    require(not step.attribute("training_mode"))
    return [apart_from(step, range(1, len(step.shape())))]


@rule("GridSample Attention")
def batched_operands(step: Step) -> Positions:
    position = step.batched(also=range(4))
    require(position.axis == 0 and not any(step.node.input[4:]))
    for index in range(1, min(len(step.node.input), 3)):
        share(step, index, position, 0)
    if mask := step.position(3):
        require(mask == position and len(step.shape(3)) == 4)
    elif step.input(3):
        require(step.shape(3)[:-3] in ((), (1,)), BAKED)
    return [position]


@rule("MatMul MatMulInteger")
def matmul(step: Step) -> Positions:
    require(min(len(step.shape(0)), len(step.shape(1))) > 1, "takes a vector")
    require(not any(map(step.position, (2, 3))))
    rows = step.position(0)
    if rows and rows.axis == len(step.shape()) - 2:
        return [step.batched().at(len(step.output_shape) - 2)]
    position = broadcast(step, [0, 1])
    require(position.axis < len(step.output_shape) - 2)
    return [position]


@rule("Einsum")
def einsum(step: Step) -> Positions:
    equation = step.attribute("equation").decode().replace(" ", "")
    left, arrow, result = equation.partition("->")
    require(
        arrow and "." not in equation, "has an ellipsis, or leaves its result implicit"
    )
    terms = list(enumerate(left.split(",")))
    found = {(term[p.axis], p.outer) for i, term in terms if (p := step.position(i))}
    require(len(found) == 1)
    ((label, outer),) = found
    require(label in result, "sums over the batch axis")
    size = step.output_shape[result.index(label)]
    for index, term in terms:
        if label in term:
            own = step.shape(index)[term.index(label)]
            require(term.count(label) == 1)
            require(own == (size if step.position(index) else 1), BAKED)
    return [Position(result.index(label), outer)]


@rule("Gemm")
def gemm(step: Step) -> Positions:
    position = step.batched(also=[2])
    require(position.axis == step.attribute("transA", 0))
    if step.position(2):
        require(broadcast(step, [2]) == position.at(0))
    elif step.input(2):
        require(step.shape(2)[:-1] in ((), (1,)), BAKED)
    return [position.at(0)]


@rule("MatMulNBits", "com.microsoft")
@rule("LpNormalization TopK")
def along_last_axis(step: Step) -> Positions:
    return [apart_from(step, [step.attribute("axis", -1)])] * 2


@rule("Softmax LogSoftmax Hardmax")
def softmax(step: Step) -> Positions:
    if step.opset >= 13:
        return along_last_axis(step)
    return [apart_from(step, _axes_from(step, step.attribute("axis", 1)))]


@rule("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def layer_norm(step: Step) -> Positions:
    broadcast(step, range(3))
    return [apart_from(step, _axes_from(step, step.attribute("axis", -1)))] * 3


def _axes_from(step: Step, axis: int) -> range:
    return range(len(step.shape()))[axis:]


@rule("Split")
def split(step: Step) -> Positions:
    return [apart_from(step, [step.attribute("axis", 0)])] * len(step.node.output)


@rule("CumSum")
def cumulative_sum(step: Step) -> Positions:
    return [apart_from(step, step.parameter("axis", 1) or [])]


@rule("Trilu")
def triangle(step: Step) -> Positions:
    return [apart_from(step, [-2, -1])]


@rule("Tile")
def tile(step: Step) -> Positions:
    axis = step.batched().axis
    require(step.output_shape[axis] == step.shape()[axis], "repeats the batch")
    return [step.batched()]


@rule("Pad")
def pad(step: Step) -> Positions:
    pads = step.sizes("pads", 1) or step.attribute("paddings", [])
    axes = step.parameter("axes", 3) or list(range(len(step.shape())))
    return [apart_from(step, (a for a, amount in zip(axes * 2, pads) if amount))]


@rule(
    """ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum ReduceSumSquare"""
)
def reduce(step: Step) -> Positions:
    is_arg = step.node.op_type.startswith("Arg")
    axes = [step.attribute("axis", 0)] if is_arg else step.parameter("axes", 1) or []
    require(axes or step.attribute("noop_with_empty_axes"))
    if step.attribute("keepdims", 1):
        return [apart_from(step, axes)]
    return without(step, axes)


@rule("Resize Upsample")
def resize(step: Step) -> Positions:
    position = step.batched()
    axes = step.axes(step.attribute("axes") or range(len(step.shape())))
    if position.axis not in axes:
        return [position]
    index = axes.index(position.axis)
    is_cropped = (
        step.attribute("coordinate_transformation_mode") == b"tf_crop_and_resize"
    )
    require(position.axis == 0 and not is_cropped)
    if not step.input(3) or step.shape(3) == (0,):
        scales = step.parameter("scales", 2 if step.input(2) else 1)
        require(scales and scales[index] == 1)
        return [position]
    require(step.attribute("keep_aspect_ratio_policy", b"stretch") == b"stretch", BAKED)
    require(step.output_shape[0] == step.shape()[0])
    target: list[int | str] = []
    for place, axis in enumerate(axes):
        size = step.output_shape[axis]
        target.append(
            size if isinstance(size, int) else step.entry(step.input(3), place)
        )
    target[index] = step.new_size(0)
    step.node.input[3] = step.vector(target)
    return [position]


@rule("RNN GRU LSTM")
def recurrent(step: Step) -> Positions:
    position = step.batched(also=[5, 6])
    batch_first = step.attribute("layout", 0)
    require(position.axis == (0 if batch_first else 1), "runs along the batch axis")
    require(not step.input(4), "has sequence lengths for the old batch")
    for index in filter(step.input, (5, 6)):
        share(step, index, position, 0)
    return [position.at(0 if batch_first else 2), position, position]
