"""Convolutions."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.shared.windows import Window, read_window
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def _check_channels(x: Value, weight: Value, channels: Dim) -> None:
    given = x.dim(1)
    if isinstance(given, int) and isinstance(channels, int) and given != channels:
        raise InvalidModelError(f"the channels of {x!r} do not fit {weight!r}")


def conv_shape(x: Value, weight: Value, window: Window, groups: int) -> list[Dim]:
    _check_channels(x, weight, weight.dim(1) * groups)
    return [x.dim(0), weight.dim(0), *window.output_sizes(x)]


class Conv(Node):
    x: Value
    weight: Value
    bias: Value | None = None
    window: Window
    groups: int = 1

    def infer(self) -> TensorType:
        shape = conv_shape(self.x, self.weight, self.window, self.groups)
        return tensor_type(self.x.dtype, shape)


class ConvTranspose(Node):
    """The window's pads crop the result; `output_shape`, if given, decides them."""

    x: Value
    weight: Value
    bias: Value | None = None
    window: Window
    groups: int = 1
    output_padding: tuple[int, ...]
    output_shape: tuple[int, ...] | None = None

    def uncropped_sizes(self) -> list[Dim]:
        window = self.window
        return [
            (size - 1) * stride + extent + extra
            for size, stride, extent, extra in zip(
                window.input_sizes(self.x),
                window.strides,
                window.extents,
                self.output_padding,
                strict=True,
            )
        ]

    def infer(self) -> TensorType:
        x, window = self.x, self.window
        _check_channels(x, self.weight, self.weight.dim(0))
        sizes = self.output_shape or [
            size - before - after
            for size, before, after in zip(
                self.uncropped_sizes(), window.before, window.after
            )
        ]
        if any(isinstance(size, int) and size < 1 for size in sizes):
            raise InvalidModelError(f"its pads leave nothing of {x!r}")
        channels = self.weight.dim(1) * self.groups
        return tensor_type(x.dtype, [x.dim(0), channels, *sizes])


def _kernel(raw: RawNode, x: Value, weight: Value) -> tuple[Dim, ...]:
    declared = raw.ints("kernel_shape", ())
    listed = raw.ints("strides", ()) or raw.ints("dilations", ())
    rank = (weight.rank or x.rank or 2) - 2
    rank = rank or len(declared or listed) or len(raw.ints("pads", ())) // 2
    if not rank and weight.rank is None:
        raise UnsupportedError("nothing tells how many spatial axes it has")
    if rank > 3:
        raise UnsupportedError(f"a convolution over {rank} axes is not supported")
    kernel = tuple(weight.dim(axis + 2) for axis in range(rank))
    if declared and weight.static_shape and declared != kernel:
        raise InvalidModelError(f"kernel_shape {declared} does not fit {weight!r}")
    return declared or kernel


def read_conv_window(raw: RawNode, x: Value, weight: Value) -> Window:
    """The window of Conv, or of an operator with the same attributes."""
    return read_window(raw, _kernel(raw, x, weight)).fitted_to(x, slack=1)


def read_groups(raw: RawNode, weight: Value) -> int:
    groups, channels = raw.int("group", 1), weight.dim(0)
    if groups < 1 or (isinstance(channels, int) and channels % groups):
        raise InvalidModelError(f"{weight!r} cannot be split into {groups} groups")
    return groups


def _bias(raw: RawNode, channels: Dim) -> Value | None:
    bias = raw.optional(2)
    if bias and isinstance(channels, int):
        if bias.static_shape not in (None, (channels,)):
            raise InvalidModelError(f"bias {bias!r} does not fit {channels} channels")
    return bias


@builder("Conv")
def conv(raw: RawNode) -> Conv:
    """Limits: at most three spatial axes."""
    x, weight = raw.input(0), raw.input(1)
    return Conv(
        x=x,
        weight=weight,
        bias=_bias(raw, weight.dim(0)),
        window=read_conv_window(raw, x, weight),
        groups=read_groups(raw, weight),
    )


@builder("ConvTranspose")
def conv_transpose(raw: RawNode) -> ConvTranspose:
    """Limits: at most three spatial axes; SAME padding needs a kernel of known size."""
    x, weight = raw.input(0), raw.input(1)
    window, groups = read_window(raw, _kernel(raw, x, weight)), read_groups(raw, weight)
    extra = raw.ints("output_padding", ()) or (0,) * window.rank
    # Some exporters list batch and channels as well.
    output_shape = raw.ints("output_shape", ())[-window.rank :]
    if len(extra) != window.rank or len(output_shape) not in (0, window.rank):
        raise InvalidModelError(f"its output must have {window.rank} spatial axes")
    if window.same and not output_shape:
        window = window.with_total_pads(
            [k + e - s for k, e, s in zip(window.extents, extra, window.strides)]
        )
        if window.same:
            raise UnsupportedError("SAME padding needs kernel_shape or a fixed kernel")
    return ConvTranspose(
        x=x,
        weight=weight,
        bias=_bias(raw, weight.dim(1) * groups),
        window=window,
        groups=groups,
        output_padding=extra,
        output_shape=output_shape or None,
    )
