"""The stateful convolution of onnxruntime-genai's hybrid decoders."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse
from onnx_import.ir.nodes.microsoft.ragged import LeadingTokens, PadTokens
from onnx_import.ir.nodes.rare.linear_attention import last_states
from onnx_import.ir.nodes.slicing import slice_axis
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class Histories(Node):
    """The last `size` samples after each step, as [batch, steps, channels, size]."""

    samples: Value
    size: int

    def infer(self) -> TensorType:
        batch, channels, length = map(self.samples.dim, range(3))
        shape = (batch, length - self.size, channels, self.size)
        return TensorType(self.samples.dtype, shape)


class JoinHistories(Node):
    """Sequences without padding as one signal, in which each follows its past.

    Also gives where each token's window starts in that signal, and the next past.
    """

    x: Value
    past: Value
    offsets: Value

    def infer(self) -> list[TensorType]:
        tokens, dtype = self.x.dim(0), self.x.dtype
        batch, channels, size = map(self.past.dim, range(3))
        return [
            TensorType(dtype, (1, channels, tokens + batch * size)),
            TensorType(DType.INT64, (tokens,)),
            TensorType(dtype, (batch, channels, size)),
        ]


@builder("CausalConvWithState", domain=DOMAIN)
def causal_conv(raw: RawNode) -> list[Value]:
    """Limits: one spatial axis, at least one step, and none of the attributes that are
    for CUDA alone.
    """
    refuse(raw, "state_update_capacity", "state_length")
    refuse(raw, "input_channels", "input_channel_offset")
    is_last = raw.flag("channels_last")
    if raw.int("state_channels_last", -1) not in (-1, is_last):
        raise UnsupportedError("a state with a layout of its own is not supported")
    if raw.int("ndim", 1) != 1:
        raise UnsupportedError("only one spatial axis is supported")
    x, past, window = raw.input(0), raw.optional(3), raw.int("state_window", 0)
    if past and window:
        past = raw.op("Gather", past, constant(-1))
    if is_last:
        x, past = _channels_first(raw, x), past and _channels_first(raw, past)
    size = _history_size(raw)
    if past is None:
        samples = raw.op("Pad", x, constant([0, 0, size, 0, 0, 0]))
    else:
        samples = raw.op("Concat", past, x, axis=2)
    y = _convolve(raw, samples, raw.optional(2))
    if window:
        states = raw.add(Histories(samples=samples, size=size))
        present = last_states(raw, states, window)
    else:
        present = slice_axis(raw, samples, 2, x.dim(2))
    if is_last:
        return [_channels_last(raw, y), _channels_last(raw, present)]
    return [y, present]


@builder("VarlenCausalConvWithState", domain=DOMAIN)
def ragged_causal_conv(raw: RawNode) -> list[Value]:
    """Limits: no `kernel_delta`."""
    refuse(raw, kernel_delta=6, previous_mask=7)
    raw.ignore("delta_offset", "group_size")  # of kernel_delta
    x, offsets, past = raw.input(0), raw.input(2), raw.input(4)
    size = _history_size(raw)
    if isinstance(past.dim(2), int) and past.dim(2) != size:
        raise InvalidModelError(f"{past!r} must hold {size} samples")
    node = JoinHistories(x=x, past=past, offsets=offsets)
    samples, windows, present = raw.owner.add(node, raw.origin)
    y = raw.op("Gather", _convolve(raw, samples, raw.optional(3)), constant(0))
    y = raw.op("Gather", raw.op("Transpose", y), windows)
    if (capacity := raw.int("state_update_capacity", 0)) < 1:
        return [y, present]
    padded = raw.add(PadTokens(x=x, offsets=offsets))
    update = LeadingTokens(x=padded, counts=raw.input(5), capacity=capacity)
    return [y, present, raw.add(update)]


def _history_size(raw: RawNode) -> int:
    weight, dilation = raw.input(1), raw.int("dilation", 1)
    if weight.rank != 3 or dilation < 1:
        raise InvalidModelError(f"{weight!r} cannot slide with dilation {dilation}")
    return (fixed(weight.dim(2)) - 1) * dilation


def _convolve(raw: RawNode, samples: Value, bias: Value | None) -> Value:
    weight, dilations = raw.input(1), [raw.int("dilation", 1)]
    channels = fixed(weight.dim(0))
    y = raw.op("Conv", samples, weight, bias, group=channels, dilations=dilations)
    if raw.choice("activation", "none", "silu", "swish", default="none") == "none":
        return y
    return raw.op("Swish", y)


def _channels_first(raw: RawNode, x: Value) -> Value:
    """From [batch, length, ...] to [batch, channels, length]."""
    x = raw.op("Reshape", x, constant([0, 0, raw.input(1).dim(0)]))
    return raw.op("Transpose", x, perm=(0, 2, 1))


def _channels_last(raw: RawNode, x: Value) -> Value:
    """From [..., channels, length] to [..., length] and the input's channel axes."""
    shape = raw.input(0).shape
    if shape is None or x.rank is None:
        raise UnsupportedError("the rank of its input must be known")
    *outer, channels, length = range(x.rank)
    x = raw.op("Transpose", x, perm=(*outer, length, channels))
    return raw.op("Reshape", x, constant([0] * length + list(shape[2:])))
