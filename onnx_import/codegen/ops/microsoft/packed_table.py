from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.packed_table import DecodeRows
from onnx_import.ir.nodes.rare.packing import GGUF_BLOCKS


@implements(DecodeRows)
def decode_rows(node: DecodeRows, ctx: Context) -> Expr:
    rows, (_, size) = ctx.tensor(node.rows), GGUF_BLOCKS[node.format]
    values = ctx.helper(f"decode_{node.format}")(rows.reshape(-1, size))
    return values.reshape(rows.shape[:-1] + (node.width,)).to(ctx.dtype(node.output))
