"""Padding and cropping."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.shapes import length
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Pad(Node):
    """Negative pads crop, and do so before anything is added."""

    x: Value
    pads: Value
    fill: Value | None = None
    axes: Value | None = None
    mode: str = "constant"

    def fixed_axes(self) -> list[int] | None:
        """The listed axes; counted from the end if they are all of an unknown rank."""
        if self.axes is not None:
            axes = self.axes.ints
            return None if axes is None else [self.x.axis(axis) for axis in axes]
        if self.x.rank is not None:
            return list(range(self.x.rank))
        count = length(self.pads)
        return None if count is None else list(range(-(count // 2), 0))

    def amounts(self) -> dict[int, tuple[Dim, Dim]] | None:
        """The pads of each axis that has any, unless they depend on tensor contents."""
        axes, pads = self.fixed_axes(), self.pads.dims
        if axes is None or pads is None:
            return None
        if len(pads) != 2 * len(axes) or len(set(axes)) < len(axes):
            raise InvalidModelError(f"pads {pads} do not fit {self.x!r}")
        pairs = zip(axes, zip(pads, pads[len(axes) :]))
        return {axis: pair for axis, pair in pairs if pair != (0, 0)}

    def fold(self) -> Value | None:
        return self.x if self.amounts() == {} else None

    def infer(self) -> TensorType:
        x, axes, amounts = self.x, self.fixed_axes(), self.amounts()
        if x.shape is None:
            return TensorType(x.dtype)
        shape: list[Dim | None] = list(x.shape)
        if amounts is None:
            for axis in range(len(shape)) if axes is None else axes:
                shape[axis] = None
        for axis, (before, after) in (amounts or {}).items():
            size = x.shape[axis] + before + after
            if isinstance(size, int) and size < 0:
                raise InvalidModelError(f"its pads crop more than all of {x!r}")
            shape[axis] = None if isinstance(size, Size) and size.weight > 4 else size
        return tensor_type(x.dtype, shape)


@builder("Pad")
def pad(raw: RawNode) -> Pad:
    x = raw.input(0)
    pads = raw.parameter("paddings" if raw.version == 1 else "pads", 1)
    if pads is None:
        raise InvalidModelError("its pads are missing")
    mode = raw.choice("mode", "constant", "reflect", "edge", "wrap")
    fill = raw.parameter("value", 2, x.dtype)
    if mode != "constant" or (fill and fill.static_shape == (0,)):
        fill = None
    return Pad(x=x, pads=pads, fill=fill, axes=raw.optional(3), mode=mode)
