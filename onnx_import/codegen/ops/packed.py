from __future__ import annotations

import math

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.ops.shared.quantized import (
    named_after,
    quantized_layer,
    stored_bias,
)
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import PackPlanes
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.shared.stored import Stored

# On less, a kernel saves too little to be worth its lines.
MIN_KERNEL_WEIGHTS = 2**15
MAX_UNPACKED_WEIGHTS = 2**24  # oneDNN takes the whole weight as floats


@implements(PackedMatrix)
def packed_weight(node: PackedMatrix, ctx: Context) -> Expr:
    codes, source = node.codes
    kind = "PackedFloat4Weight" if codes.dtype.is_float else "PackedWeight"
    return named_after(source, packed_layer(node, kind, codes.shape, "weight", ctx))()


@implements(PackedLinear)
def packed_linear(node: PackedLinear, ctx: Context) -> Expr:
    return linear_layer(node, ctx)(ctx.tensor(node.x))


def linear_layer(node: PackedLinear, ctx: Context) -> Expr:
    sizes = node.codes.data.shape[::-1]
    is_int4 = node.bits == 4 and node.codes.data.dtype.is_integer
    is_regular = is_int4 and sizes[0] % math.lcm(node.block_size, 2) == 0
    prefix = _kernel_prefix(node, is_regular, ctx)
    if is_regular and not (node.zero_point or node.bias):
        if prefix == "Fast" and _suits_rounding_kernel(node):
            prefix = "Rounding"
        init = ctx.helper(f"{prefix}Int4Linear")(*sizes, block_size=node.block_size)
        return _stored_in(init, node, "linear", ctx)
    bias = stored_bias(node.bias)
    return packed_layer(node, f"{prefix}PackedLinear", sizes, "linear", ctx, bias)


def _kernel_prefix(node: PackedLinear, is_regular: bool, ctx: Context) -> str:
    """A model with states gets few rows at each step, and any other gets many."""
    rows, columns = node.codes.data.shape
    if rows * columns < MIN_KERNEL_WEIGHTS:
        return ""
    if ctx.has_states:
        return "Fast" if is_regular and rows % 2 == 0 else ""
    is_float32 = node.scale.data.dtype is DType.FLOAT32
    return "OneDNN" if is_float32 and rows * columns <= MAX_UNPACKED_WEIGHTS else ""


def _suits_rounding_kernel(node: PackedLinear) -> bool:
    rows, blocks = node.scale.data.shape
    fits = rows % 16 == 0 == blocks % 2 and node.block_size in (32, 64, 128, 256)
    return node.may_round and fits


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
    zero_point, is_linear = node.zero_point, kind.endswith("Linear")
    init = ctx.helper(kind)(
        *sizes,
        bits=node.bits,
        block_size=node.block_size,
        zero_point=zero_point and torch_dtype(zero_point.data.dtype),
        bias=unless(bias is not None, True) if is_linear else None,
    )
    return _stored_in(init, node, hint, ctx, bias)


def _stored_in(
    init: Expr, node: PackedMatrix, hint: str, ctx: Context, bias: Stored | None = None
) -> Expr:
    rows, blocks = node.scale.data.shape
    scale, zero_point = (
        part and part._replace(data=part.data.reshape((rows, blocks, 1)))
        for part in (node.scale, node.zero_point)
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
