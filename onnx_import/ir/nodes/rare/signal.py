"""Fourier transforms, windows and mel filters."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import require_rank
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.size_list import single_size
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

# The weights of cos(0), cos(t) and cos(2t).
HANN, BLACKMAN = (0.5, -0.5), (0.42, -0.5, 0.08)


class DFT(Node):
    """The last axis holds the real part and, if it has two elements, the imaginary."""

    x: Value
    length: Value | None
    axis: Value
    inverse: bool
    onesided: bool

    def infer(self) -> TensorType:
        x, parts = self.x, 1 if self.inverse and self.onesided else 2
        if x.shape is None:
            return TensorType(x.dtype)
        shape: list[Dim | None] = [None] * (len(x.shape) - 1)
        if self.axis.scalar is not None:
            axis = x.axis(self.axis.scalar)
            shape = list(x.shape[:-1])
            if axis == len(shape):
                raise InvalidModelError("the last axis holds the complex parts")
            shape[axis] = self._output_length(x.shape[axis])
        return tensor_type(x.dtype, [*shape, parts])

    def _output_length(self, size: Dim) -> Dim | None:
        if self.length is None and self.inverse and self.onesided:
            return 2 * (size - 1) if isinstance(size, int) else None
        points = size if self.length is None else single_size(self.length)
        if points is None or self.inverse or not self.onesided:
            return points
        return points // 2 + 1


@builder("DFT")
def dft(raw: RawNode) -> DFT:
    return DFT(
        x=raw.input(0),
        length=raw.optional(1),
        axis=raw.parameter("axis", 2) or constant(-2),
        inverse=raw.flag("inverse"),
        onesided=raw.flag("onesided"),
    )


class STFT(Node):
    signal: Value
    step: Value
    window: Value | None
    length: Value
    onesided: bool

    def infer(self) -> TensorType:
        batch, samples = (self.signal.shape or (None, None))[:2]
        step, size = self.step.scalar, self.length.scalar
        frames = None
        if step and size and isinstance(samples, int) and samples >= size:
            frames = (samples - size) // step + 1
        bins = size // 2 + 1 if size and self.onesided else size
        return TensorType(self.signal.dtype, (batch, frames, bins, 2))


@builder("STFT")
def stft(raw: RawNode) -> STFT:
    signal, window = require_rank(raw.input(0), 2, 3), raw.optional(2)
    if signal.rank == 2:  # PyTorch's exporter leaves out the axis of complex parts
        signal = raw.op("Unsqueeze", signal, constant([2]))
    size = constant(window.dim(0)) if window else raw.optional(3)
    return STFT(
        signal=signal,
        step=raw.input(1),
        window=window,
        length=size or constant(signal.dim(1)),
        onesided=raw.flag("onesided"),
    )


class Window(Node):
    size: Value
    weights: tuple[float, ...]
    periodic: bool
    dtype: DType

    def infer(self) -> TensorType:
        return TensorType(self.dtype, (single_size(self.size),))


@builder("HannWindow", "HammingWindow", "BlackmanWindow")
def window(raw: RawNode) -> Window:
    weights = HANN if raw.op_type == "HannWindow" else BLACKMAN
    if raw.op_type == "HammingWindow":
        weights = (raw.float("alpha", 25 / 46), -raw.float("beta", 21 / 46))
    return Window(
        size=raw.input(0),
        weights=weights,
        periodic=raw.flag("periodic"),
        dtype=raw.dtype("output_datatype"),
    )


class MelFilters(Node):
    bands: Value
    dft_length: Value
    sample_rate: Value
    low_hertz: Value
    high_hertz: Value
    dtype: DType

    def infer(self) -> TensorType:
        points = self.dft_length.scalar
        bins = None if points is None else points // 2 + 1
        return TensorType(self.dtype, (bins, self.bands.scalar))


@builder("MelWeightMatrix")
def mel_weight_matrix(raw: RawNode) -> MelFilters:
    return MelFilters(
        bands=raw.input(0),
        dft_length=raw.input(1),
        sample_rate=raw.input(2),
        low_hertz=raw.input(3),
        high_hertz=raw.input(4),
        dtype=raw.dtype("output_datatype"),
    )
