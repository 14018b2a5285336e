"""Reading images at computed positions."""

from __future__ import annotations

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.shapes import requested_shape
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.conv import conv_shape, read_conv_window, read_groups
from onnx_import.ir.nodes.shared.windows import Window
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class GridSample(Node):
    x: Value
    grid: Value
    mode: str
    padding_mode: str
    align_corners: bool

    @property
    def rank(self) -> int | None:
        return self.x.rank or self.grid.rank

    def infer(self) -> TensorType:
        x, rank = self.x, self.rank
        if rank is None:
            return TensorType(x.dtype)
        sizes = map(self.grid.dim, range(1, rank - 1))
        return TensorType(x.dtype, (x.dim(0), x.dim(1), *sizes))


@builder("GridSample")
def grid_sample(raw: RawNode) -> GridSample:
    """Limits: at most three spatial axes, or two if cubic; no strings or complex numbers."""
    modes = ("linear", "nearest", "cubic", "bilinear", "bicubic")
    return GridSample(
        x=raw.input(0),
        grid=raw.input(1),
        mode=raw.choice("mode", *modes).removeprefix("bi"),
        padding_mode=raw.choice("padding_mode", "zeros", "border", "reflection"),
        align_corners=raw.flag("align_corners"),
    )


class AffineGrid(Node):
    theta: Value
    size: Value
    align_corners: bool

    def infer(self) -> TensorType:
        theta, size = self.theta, requested_shape(self.size)
        return tensor_type(
            theta.dtype, size and [theta.dim(0), *size[2:], len(size) - 2]
        )


@builder("AffineGrid")
def affine_grid(raw: RawNode) -> AffineGrid:
    """Limits: with align_corners, an axis of length 1 lies at 0, as in PyTorch."""
    corners = raw.flag("align_corners")
    return AffineGrid(theta=raw.input(0), size=raw.input(1), align_corners=corners)


class DeformConv(Node):
    x: Value
    weight: Value
    offset: Value
    bias: Value | None
    mask: Value | None
    window: Window
    groups: int

    def infer(self) -> TensorType:
        shape = conv_shape(self.x, self.weight, self.window, self.groups)
        return tensor_type(self.x.dtype, shape)


@builder("DeformConv")
def deform_conv(raw: RawNode) -> DeformConv:
    """Limits: two or three spatial axes."""
    raw.ignore("offset_group")  # the channels of the offsets tell it
    x, weight = raw.input(0), raw.input(1)
    window = read_conv_window(raw, x, weight)
    if window.rank == 1:
        raise UnsupportedError("it needs two or three spatial axes")
    return DeformConv(
        x=x,
        weight=weight,
        offset=raw.input(2),
        bias=raw.optional(3),
        mask=raw.optional(4),
        window=window,
        groups=read_groups(raw, weight),
    )
