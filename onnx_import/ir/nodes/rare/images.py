"""Decoding images, and normalising across their channels."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType, Type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class LocalResponseNorm(Node):
    x: Value
    size: int
    alpha: float
    beta: float
    bias: float

    def infer(self) -> Type:
        return self.x.type


@builder("LRN")
def local_response_norm(raw: RawNode) -> LocalResponseNorm:
    if (size := raw.int("size")) < 1:
        raise InvalidModelError(f"size must be positive, not {size}")
    factors = {name: raw.float(name) for name in ("alpha", "beta", "bias")}
    return LocalResponseNorm(x=raw.input(0), size=size, **factors)


class ImageDecoder(Node):
    stream: Value
    pixel_format: str

    def infer(self) -> TensorType:
        channels = 1 if self.pixel_format == "Grayscale" else 3
        return TensorType(DType.UINT8, (None, None, channels))


@builder("ImageDecoder")
def image_decoder(raw: RawNode) -> ImageDecoder:
    """Limits: the generated code needs Pillow."""
    pixel_format = raw.choice("pixel_format", "RGB", "BGR", "Grayscale")
    return ImageDecoder(stream=raw.input(0), pixel_format=pixel_format)
