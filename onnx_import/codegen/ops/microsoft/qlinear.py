from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.recurrent import recurrent_loop
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.qlinear import QuantizedLSTM


@implements(QuantizedLSTM)
def quantized_lstm(node: QuantizedLSTM, ctx: Context) -> Sequence[Expr | None]:
    return recurrent_loop(node, ctx, ctx.helper("with_quantized_state"))
