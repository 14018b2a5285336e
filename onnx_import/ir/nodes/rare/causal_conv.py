"""The stateful convolution of linear-attention and state-space models."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class CausalConv(Node):
    x: Value
    weight: Value
    bias: Value | None
    state: Value | None
    dilation: int
    silu: bool

    def infer(self) -> list[TensorType]:
        batch, channels, length = map(self.x.dim, range(3))
        history = (self.weight.dim(2) - 1) * self.dilation
        return [
            TensorType(self.x.dtype, (batch, channels, n)) for n in (length, history)
        ]


@builder("CausalConvWithState")
def causal_conv(raw: RawNode) -> CausalConv:
    x, weight, dilation = raw.input(0), raw.input(1), raw.int("dilation", 1)
    if {x.rank, weight.rank} - {None, 3} or dilation < 1:
        raise InvalidModelError(
            f"{weight!r} cannot slide over {x!r} with dilation {dilation}"
        )
    return CausalConv(
        x=x,
        weight=weight,
        bias=raw.optional(2),
        state=raw.optional(3),
        dilation=dilation,
        silu=raw.choice("activation", "none", "silu", "swish") != "none",
    )
