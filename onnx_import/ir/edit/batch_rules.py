"""For each operator: where the batch goes, and what must change for it to get there."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from onnx_import.ir.edit.batch_step import Position, Step, Unprovable, require
from onnx_import.ir.sizes import Dim, exact_quotient

# A rule gives a position for each output; None means that it holds no batch.
Positions = Sequence[Position | None]
Rule = Callable[[Step], Positions]
RULES: dict[tuple[str, str], Rule] = {}

_BAKED = "has the batch size built in"


def rule(op_types: str, domain: str = "") -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update({(domain, op_type): function for op_type in op_types.split()})
        return function

    return register


def _broadcast(step: Step, inputs: Iterable[int]) -> Position:
    """Operands either agree on the batch, or have a size of 1 in its place."""
    result, shapes = (
        step.output_shape,
        {i: step.shape(i) for i in inputs if step.input(i)},
    )
    found = {p.at(p.axis - len(shapes[i])) for i in shapes if (p := step.position(i))}
    require(len(found) == 1)
    (position,) = found
    for index, shape in shapes.items():
        size = shape[position.axis] if -position.axis <= len(shape) else 1
        require(size == (result[position.axis] if step.position(index) else 1), _BAKED)
    return position.at(position.axis + len(result))


def _apart_from(step: Step, axes: Iterable[int]) -> Position:
    position = step.batched()
    require(position.axis not in step.axes(axes), "works along the batch axis")
    return position


def _share(step: Step, index: int, position: Position, source: int) -> None:
    """Make an input hold the batch at `position`, as the input `source` does."""
    if own := step.position(index):
        require(own == position)
        return
    shape = step.shape(index)
    require(shape[position.axis] == 1 and step.opset >= 8, _BAKED)
    target: list[int | str] = [1] * len(shape)
    target[position.axis] = step.new_size(position.axis, source)
    step.node.input[index] = step.add("Expand", step.input(index), step.vector(target))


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
        return [_apart_from(step, range(axis, axis + len(step.shape(1))))]
    return [_broadcast(step, range(len(step.node.input)))] * len(step.node.output)


@rule("CastLike")
def cast_like(step: Step) -> Positions:
    return [step.position(0)]


@rule("QuantizeLinear DequantizeLinear")
def quantize(step: Step) -> Positions:
    if step.attribute("block_size"):
        return [_broadcast(step, range(3))]
    is_per_axis = math.prod(step.shape(1)) != 1
    return [_apart_from(step, [step.attribute("axis", 1)] if is_per_axis else [])]


@rule("Expand")
def expand(step: Step) -> Positions:
    step.batched()
    position = _broadcast(step, [0])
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
    return [_apart_from(step, range(1, len(step.shape())))]


@rule("GridSample Attention")
def batched_operands(step: Step) -> Positions:
    position = step.batched(also=range(4))
    require(position.axis == 0 and not any(step.node.input[4:]))
    for index in range(1, min(len(step.node.input), 3)):
        _share(step, index, position, 0)
    if mask := step.position(3):
        require(mask == position and len(step.shape(3)) == 4)
    elif step.input(3):
        require(step.shape(3)[:-3] in ((), (1,)), _BAKED)
    return [position]


@rule("MatMul MatMulInteger")
def matmul(step: Step) -> Positions:
    require(min(len(step.shape(0)), len(step.shape(1))) > 1, "takes a vector")
    require(not any(map(step.position, (2, 3))))
    rows = step.position(0)
    if rows and rows.axis == len(step.shape()) - 2:
        return [step.batched().at(len(step.output_shape) - 2)]
    position = _broadcast(step, [0, 1])
    require(position.axis < len(step.output_shape) - 2)
    return [position]


@rule("Gemm")
def gemm(step: Step) -> Positions:
    position = step.batched(also=[2])
    require(position.axis == step.attribute("transA", 0))
    if step.position(2):
        require(_broadcast(step, [2]) == position.at(0))
    elif step.input(2):
        require(step.shape(2)[:-1] in ((), (1,)), _BAKED)
    return [position.at(0)]


@rule("MatMulNBits", "com.microsoft")
@rule("LpNormalization TopK")
def along_last_axis(step: Step) -> Positions:
    return [_apart_from(step, [step.attribute("axis", -1)])] * 2


@rule("Softmax LogSoftmax Hardmax")
def softmax(step: Step) -> Positions:
    if step.opset >= 13:
        return along_last_axis(step)
    return [_apart_from(step, _axes_from(step, step.attribute("axis", 1)))]


@rule("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def layer_norm(step: Step) -> Positions:
    _broadcast(step, range(3))
    return [_apart_from(step, _axes_from(step, step.attribute("axis", -1)))] * 3


def _axes_from(step: Step, axis: int) -> range:
    return range(len(step.shape()))[axis:]


@rule("Split")
def split(step: Step) -> Positions:
    return [_apart_from(step, [step.attribute("axis", 0)])] * len(step.node.output)


@rule("CumSum")
def cumulative_sum(step: Step) -> Positions:
    return [_apart_from(step, step.parameter("axis", 1) or [])]


@rule("Trilu")
def triangle(step: Step) -> Positions:
    return [_apart_from(step, [-2, -1])]


@rule("Tile")
def tile(step: Step) -> Positions:
    axis = step.batched().axis
    require(step.output_shape[axis] == step.shape()[axis], "repeats the batch")
    return [step.batched()]


@rule("Pad")
def pad(step: Step) -> Positions:
    pads = step.parameter("pads", 1) or step.attribute("paddings", [])
    axes = step.parameter("axes", 3) or list(range(len(step.shape())))
    return [_apart_from(step, (a for a, amount in zip(axes * 2, pads) if amount))]


@rule(
    """ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum ReduceSumSquare"""
)
def reduce(step: Step) -> Positions:
    is_arg = step.node.op_type.startswith("Arg")
    axes = [step.attribute("axis", 0)] if is_arg else step.parameter("axes", 1) or []
    require(axes or step.attribute("noop_with_empty_axes"))
    if step.attribute("keepdims", 1):
        return [_apart_from(step, axes)]
    return _without(step, axes)


def _without(step: Step, axes: Sequence[int]) -> Positions:
    position = _apart_from(step, axes)
    removed = sum(axis < position.axis for axis in set(step.axes(axes)))
    return [position.at(position.axis - removed)]


@rule("Slice")
def slice_(step: Step) -> Positions:
    position = step.batched()
    axes = step.parameter("axes", 3)
    if axes is None:
        axes = list(range(len(step.parameter("starts", 1) or [])))
    if position.axis in step.axes(axes):
        index = step.axes(axes).index(position.axis)
        strides = step.parameter("steps", 4)
        is_whole = step.output_shape[position.axis] == step.shape()[position.axis]
        require(is_whole and (not strides or strides[index] == 1), "slices the batch")
        for name, place, bound in (
            ("starts", 1, 0),
            ("ends", 2, np.iinfo(np.int32).max),
        ):
            bounds = step.parameter(name, place) or []
            bounds[index] = bound
            step.set_parameter(name, place, bounds)
    return [position]


@rule("Gather")
def gather(step: Step) -> Positions:
    (axis,) = step.axes([step.attribute("axis", 0)])
    if not step.position(0):
        position = step.batched(1)
        return [position.at(axis + position.axis)]
    position = _apart_from(step, [axis])
    shift = len(step.shape(1)) - 1 if position.axis > axis else 0
    return [position.at(position.axis + shift)]


@rule("GatherElements")
def gather_elements(step: Step) -> Positions:
    position = step.batched(also=[1])
    require([position.axis] != step.axes([step.attribute("axis", 0)]))
    require(step.shape(1)[position.axis] == step.shape()[position.axis])
    _share(step, 1, position, 0)
    return [position]


@rule("Concat")
def concat(step: Step) -> Positions:
    inputs = range(len(step.node.input))
    source = next(filter(step.position, inputs))
    position = step.batched(source, also=inputs)
    axes = step.axes([step.attribute("axis", 1)])
    require([position.axis] != axes, "joins tensors along the batch axis")
    for index in inputs:
        _share(step, index, position, source)
    return [position]


@rule("Transpose")
def transpose(step: Step) -> Positions:
    perm = step.attribute("perm") or range(len(step.shape()))[::-1]
    position = step.batched()
    return [position.at(step.axes(perm).index(position.axis))]


@rule("Squeeze")
def squeeze(step: Step) -> Positions:
    ones = [axis for axis, size in enumerate(step.shape()) if size == 1]
    axes = step.parameter("axes", 1) or ones
    require(step.batched().axis not in step.axes(axes), "removes the batch axis")
    require(len(step.output_shape) + len(axes) == len(step.shape()))
    return _without(step, axes)


@rule("Unsqueeze")
def unsqueeze(step: Step) -> Positions:
    position, rank = step.batched(), len(step.output_shape)
    added = {axis % rank for axis in step.parameter("axes", 1) or []}
    return [position.at([a for a in range(rank) if a not in added][position.axis])]


@rule("Flatten")
def flatten(step: Step) -> Positions:
    position = step.batched()
    rows = len(step.shape()[: step.attribute("axis", 1)])
    axis, start = (0, 0) if position.axis < rows else (1, rows)
    outer = math.prod(step.shape()[start : position.axis]) * position.outer
    return [Position(axis, outer)]


@rule("Reshape")
def reshape(step: Step) -> Positions:
    position, shape = _place(step), step.output_shape
    dynamic = [a for a, size in enumerate(shape) if not isinstance(size, int)]
    require(step.input(1) and 0 not in shape, _BAKED)
    target: list[int | str] = [size if isinstance(size, int) else -1 for size in shape]
    target[position.axis] = -1
    # The batch takes the -1, so every other size must be spelt out.
    for axis in (axis for axis in dynamic if axis != position.axis):
        target[axis] = _dynamic_size(step, shape[axis], axis)
    step.node.input[1] = step.vector(target)
    return [position]


def _place(step: Step) -> Position:
    """The axis of a Reshape's result at which the batch lies in memory."""
    position, shape = step.batched(), step.output_shape
    before = math.prod(step.shape()[: position.axis]) * position.outer
    places = []
    for axis, size in enumerate(shape):
        outer = exact_quotient(before, math.prod(shape[:axis]))
        if outer is not None and exact_quotient(size, outer * step.count) is not None:
            places.append(Position(axis, outer))
    require(places, "spreads the batch over several axes")
    # Between axes of size 1 every place is right; prefer what later nodes will expect.
    same_rank = len(shape) == len(step.shape())
    return min(
        places,
        key=lambda p: (
            shape[p.axis] != step.count,
            same_rank and p.axis != position.axis,
        ),
    )


def _dynamic_size(step: Step, size: Dim, axis: int) -> str:
    """A size of a Reshape's result that involves no batch, as a tensor."""
    sizes = step.values[step.input(1)].dims
    if sizes is not None and sizes[axis] == size:
        return step.entry(step.input(1), axis)
    for own, dim in enumerate(step.shape()):
        factor = exact_quotient(size, dim)
        if own != step.batched().axis and isinstance(factor, int):
            return step.add("Mul", step.new_size(own), step.constant([factor]))
    raise Unprovable("has a size that cannot be told from the batch size")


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
    require(
        step.attribute("keep_aspect_ratio_policy", b"stretch") == b"stretch", _BAKED
    )
    require(step.output_shape[0] == step.shape()[0])
    sizes = [step.output_shape[axis] for axis in axes]
    target = [
        step.new_size(0)
        if i == index
        else size
        if isinstance(size, int)
        else step.entry(step.input(3), i)
        for i, size in enumerate(sizes)
    ]
    step.node.input[3] = step.vector(target)
    return [position]


@rule("RNN GRU LSTM")
def recurrent(step: Step) -> Positions:
    position = step.batched(also=[5, 6])
    batch_first = step.attribute("layout", 0)
    require(position.axis == (0 if batch_first else 1), "runs along the batch axis")
    require(not step.input(4), "has sequence lengths for the old batch")
    for index in filter(step.input, (5, 6)):
        _share(step, index, position, 0)
    return [position.at(0 if batch_first else 2), position, position]


@rule("Shape")
def shape_(step: Step) -> Positions:
    shape = step.shape()
    axes = range(len(shape))[step.attribute("start", 0) : step.attribute("end")]
    require(
        isinstance(shape[step.batched().axis], int), "reads a size that holds the batch"
    )
    sizes = [
        size if isinstance(size := shape[a], int) else step.new_size(a) for a in axes
    ]
    step.replace(step.vector(sizes))
    return [None]


@rule("Size")
def element_count(step: Step) -> Positions:
    count = math.prod(step.shape())
    if not isinstance(count, int):
        raise Unprovable("counts the elements of the whole batch")
    step.replace(step.constant(count))
    return [None]
