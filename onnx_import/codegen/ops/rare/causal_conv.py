from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.nodes.rare.causal_conv import CausalConv


@implements(CausalConv)
def causal_conv(node: CausalConv, ctx: Context) -> list[Expr]:
    call = ctx.helper("causal_conv1d")(
        ctx.tensor(node.x),
        ctx.tensor(node.weight),
        bias=ctx.optional(node.bias),
        state=ctx.optional(node.state),
        dilation=unless(node.dilation, 1),
    )
    y, state = ctx.unpack(call, ["", "state"])
    return [F.silu(y) if node.silu else y, state]
