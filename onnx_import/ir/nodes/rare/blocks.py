"""Moving the pixels of images: between depth and space, and out of columns or pools."""

from __future__ import annotations

import math
from collections.abc import Sequence

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import length, requested_shape, require_same_length
from onnx_import.ir.core.sizes import Dim, exact_quotient, formula
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.shared.windows import Window, read_window
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def _divided(size: Dim, divisor: Dim, x: Value) -> Dim | None:
    quotient = exact_quotient(size, divisor)
    if quotient is None and isinstance(size, int) and isinstance(divisor, int):
        raise InvalidModelError(f"size {size} of {x!r} is no multiple of {divisor}")
    return quotient


def _movable(raw: RawNode) -> Value:
    if (x := raw.input(0)).dtype is DType.STRING:
        raise UnsupportedError("strings are not supported here")
    return x


class PixelShuffle(Node):
    x: Value
    block: int
    depth_first: bool  # DCR: a channel's place in its block varies slowest


class DepthToSpace(PixelShuffle):
    def infer(self) -> TensorType:
        batch, channels, height, width = map(self.x.dim, range(4))
        depth = _divided(channels, self.block**2, self.x)
        shape = (batch, depth, height * self.block, width * self.block)
        return TensorType(self.x.dtype, shape)


class SpaceToDepth(PixelShuffle):
    def infer(self) -> TensorType:
        x = self.x
        sizes = [_divided(x.dim(axis), self.block, x) for axis in (2, 3)]
        return TensorType(x.dtype, (x.dim(0), x.dim(1) * self.block**2, *sizes))


@builder("DepthToSpace", "SpaceToDepth")
def pixel_shuffle(raw: RawNode) -> PixelShuffle:
    """Limits: no strings."""
    x, block = _movable(raw), raw.int("blocksize")
    if block < 1 or x.rank not in (None, 4):
        raise InvalidModelError(f"{x!r} has no blocks of size {block}")
    kind = DepthToSpace if raw.op_type == "DepthToSpace" else SpaceToDepth
    mode = raw.choice("mode", "DCR", "CRD", default="DCR")
    return kind(x=x, block=block, depth_first=mode == "DCR")


class Col2Im(Node):
    x: Value
    image_shape: Value
    block_shape: Value
    window: Window  # its kernel is a placeholder for `block_shape`

    def infer(self) -> TensorType:
        x, block = self.x, self.block_shape.dims
        channels = _divided(x.dim(1), math.prod(block, start=1), x) if block else None
        sizes = requested_shape(self.image_shape) or [None] * self.window.rank
        return TensorType(x.dtype, (x.dim(0), channels, *sizes))


@builder("Col2Im")
def col2im(raw: RawNode) -> Col2Im:
    """Limits: no strings; the number of spatial axes must be fixed."""
    image, block = raw.input(1), raw.input(2)
    rank = length(image) or length(block) or len(raw.ints("strides", ()))
    if not rank:
        raise UnsupportedError("nothing tells how many spatial axes it has")
    window = read_window(raw, [1] * rank)
    return Col2Im(x=_movable(raw), image_shape=image, block_shape=block, window=window)


class MaxUnpool(Node):
    x: Value
    indices: Value
    shape: Value

    def infer(self) -> TensorType:
        return tensor_type(self.x.dtype, requested_shape(self.shape))


@builder("MaxUnpool")
def max_unpool(raw: RawNode) -> MaxUnpool:
    x, window = raw.input(0), read_window(raw, raw.ints("kernel_shape"))
    sizes = [
        (size - 1) * stride + kernel - before - after
        for size, stride, kernel, before, after in zip(
            window.input_sizes(x),
            window.strides,
            window.kernel,
            window.before,
            window.after,
        )
    ]
    shape = raw.optional(2) or constant([x.dim(0), x.dim(1), *sizes])
    return MaxUnpool(x=x, indices=raw.input(1), shape=shape)


@builder("CenterCropPad")
def center_crop_pad(raw: RawNode) -> Pad | Sequence[Value | None]:
    x, wanted = raw.input(0), raw.input(1).dims
    if x.rank is None or wanted is None:
        return raw.expand()
    axes = raw.ints("axes", ()) or range(x.rank)
    require_same_length(axes=axes, sizes=wanted)
    growth = [new - x.dim(axis) for axis, new in zip(axes, wanted)]
    before = [formula("/", total, 2) for total in growth]
    after = [total - start for total, start in zip(growth, before)]
    return Pad(x=x, pads=constant(before + after), axes=constant(list(axes)))
