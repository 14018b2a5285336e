from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.rare.packing import (
    GGUF_BLOCKS,
    DecodeBlocks,
    Pack,
    Packing,
    Unpack,
)


def _keywords(node: Packing) -> dict[str, object]:
    group_size, dim = unless(node.group_size, 1), unless(node.axis, -1)
    return {"radix": node.radix, "group_size": group_size, "dim": dim}


@implements(Pack)
def pack(node: Pack, ctx: Context) -> Expr:
    operands = ctx.tensor(node.x), torch_dtype(node.to)
    return ctx.helper("pack_codes")(*operands, **_keywords(node))


@implements(Unpack)
def unpack(node: Unpack, ctx: Context) -> Expr:
    operands = ctx.tensor(node.x), ctx.int(node.count)
    return ctx.helper("unpack_codes")(*operands, **_keywords(node))


@implements(DecodeBlocks)
def decode_blocks(node: DecodeBlocks, ctx: Context) -> Expr:
    blocks = ctx.tensor(node.x).reshape(-1, GGUF_BLOCKS[node.format][1])
    values = ctx.helper(f"decode_{node.format}")(blocks)
    return values.reshape(*node.shape).to(ctx.dtype(node.output))
