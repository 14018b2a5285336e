"""The onnxruntime operators that tf2onnx and keras2onnx write for early opsets."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import requested_shape
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def _with_rank(raw: RawNode, x: Value, rank: int) -> Value:
    """`x` as a scalar or a vector."""
    return x if x.rank == rank else raw.op("Reshape", x, constant([-1] if rank else []))


@builder("GatherND", domain=DOMAIN)
def gather_nd(raw: RawNode) -> Value:
    indices = raw.op("Cast", raw.input(1), to=DType.INT64)
    return raw.op("GatherND", raw.input(0), indices)


@builder("Pad", domain=DOMAIN)
def pad(raw: RawNode) -> Value:
    pads, fill = _with_rank(raw, raw.input(1), 1), raw.optional(2)
    fill = fill and _with_rank(raw, fill, 0)
    return raw.op("Pad", raw.input(0), pads, fill, mode=raw.string("mode", None))


@builder("Range", domain=DOMAIN)
def arange(raw: RawNode) -> Value:
    start, limit = raw.input(0), raw.input(1)
    bounds = (start, limit, raw.optional(2) or constant(1, start.dtype))
    return raw.op("Range", *(_with_rank(raw, bound, 0) for bound in bounds))


@builder("Unique", domain=DOMAIN)
def unique(raw: RawNode) -> list[Value]:
    values, _, inverse, counts = raw.owner.call(
        "Unique", [raw.input(0)], {"sorted": 0}, 4, raw.origin
    )
    return [values, inverse, counts]


@builder("ConvTransposeWithDynamicPads", domain=DOMAIN)
def conv_transpose_with_dynamic_pads(raw: RawNode) -> Value:
    """Limits: no `auto_pad`."""
    raw.choice("auto_pad", "NOTSET", default="NOTSET")
    pads, lists = (
        raw.input(2),
        ("dilations", "kernel_shape", "output_padding", "strides"),
    )
    y = raw.op(
        "ConvTranspose",
        raw.input(0),
        raw.input(1),
        raw.optional(3),
        group=raw.int("group", None),
        pads=pads.ints,
        **{name: raw.ints(name, ()) or None for name in lists},
    )
    if pads.ints is not None:
        return y
    spatial_axes = constant(list(range(2, y.rank or 0)))
    return raw.op("Pad", y, raw.op("Neg", pads), None, spatial_axes)


class CropAndResize(Node):
    x: Value
    boxes: Value
    images: Value  # of the batch, one for each box
    size: Value
    nearest: bool
    fill: float  # for samples outside the image

    def infer(self) -> TensorType:
        size = requested_shape(self.size) or [None, None]
        if self.x.rank not in (4, None) or len(size) != 2:
            raise InvalidModelError(f"{self.x!r} cannot be resized to {self.size!r}")
        return TensorType(self.x.dtype, (self.images.dim(0), self.x.dim(1), *size))


@builder("CropAndResize", domain=DOMAIN)
def crop_and_resize(raw: RawNode) -> CropAndResize:
    mode = raw.choice("mode", "bilinear", "nearest", default="bilinear")
    return CropAndResize(
        x=raw.input(0),
        boxes=raw.input(1),
        images=raw.input(2),
        size=raw.input(3),
        nearest=mode == "nearest",
        fill=raw.float("extrapolation_value", 0.0),
    )
