from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.ops.shared.quantized import (
    named_after,
    quantized_layer,
    stored_bias,
)
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.core.transforms import PackPlanes
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.shared.stored import Stored


@implements(PackedMatrix)
def packed_weight(node: PackedMatrix, ctx: Context) -> Expr:
    codes, source = node.codes
    kind = "PackedFloat4Weight" if codes.dtype.is_float else "PackedWeight"
    return named_after(source, packed_layer(node, kind, codes.shape, "weight", ctx))()


@implements(PackedLinear)
def packed_linear(node: PackedLinear, ctx: Context) -> Expr:
    sizes = node.codes.data.shape[::-1]
    layer = packed_layer(
        node, "PackedLinear", sizes, "linear", ctx, stored_bias(node.bias)
    )
    return layer(ctx.tensor(node.x))


@implements(PackedEmbedding)
def packed_embedding(node: PackedEmbedding, ctx: Context) -> Expr:
    layer = packed_layer(
        node, "PackedEmbedding", node.codes.data.shape, "embedding", ctx
    )
    return layer(ctx.tensor(node.indices))


def packed_layer(
    node: PackedMatrix,
    kind: str,
    sizes: tuple[int, ...],
    hint: str,
    ctx: Context,
    bias: Stored | None = None,
) -> Expr:
    """A subclass of the runtime's PackedMatrix."""
    zero_point, (rows, blocks) = node.zero_point, node.scale.data.shape
    is_linear = kind.endswith("Linear")
    init = ctx.helper(kind)(
        *sizes,
        bits=node.bits,
        block_size=node.block_size,
        zero_point=zero_point and torch_dtype(zero_point.data.dtype),
        bias=unless(bias is not None, True) if is_linear else None,
    )
    scale, zero_point = (
        part and part._replace(data=part.data.reshape((rows, blocks, 1)))
        for part in (node.scale, zero_point)
    )
    return quantized_layer(
        init,
        hint,
        node.scale.data.dtype,
        ctx,
        bias=bias,
        packed=_in_planes(node.codes, node.bits, blocks * node.block_size),
        scale=scale,
        zero_point=zero_point,
    )


def _in_planes(codes: Stored, bits: int, columns: int) -> Stored:
    width = -(-columns // (8 // bits))
    return codes._replace(data=codes.data.then(PackPlanes(bits, width)))
