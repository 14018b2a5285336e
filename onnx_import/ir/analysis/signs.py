"""What can be told about the sign of integer tensors."""

from __future__ import annotations

import re

from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Full, Range
from onnx_import.ir.nodes.indexing import GatherElements, GatherND, NonZero, TopK
from onnx_import.ir.nodes.reduce import ArgExtremum, Cumulative, Reduce
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.splitting import Split, Tile

MAX_VISITED = 64
_EMBEDDING_NAME = re.compile(r"emb|\bw[tp]e\b|token|\bshared\b|_bias\b", re.IGNORECASE)


def is_nonnegative(value: Value) -> bool:
    """True only if no element can be negative."""
    pending = [value]
    for _ in range(MAX_VISITED):
        if not pending:
            return True
        sources = _sign_sources(pending.pop())
        if sources is None:
            return False
        pending += sources
    return False


def _sign_sources(value: Value) -> tuple[Value, ...] | None:
    """Values whose being non-negative proves that `value` is, or None."""
    if value.dtype is DType.BOOL or value.dtype.is_unsigned:
        return ()
    if value.dims is not None and value.dtype.is_integer:
        return () if all(map(sizes.is_nonnegative, value.dims)) else None
    match node := value.producer:
        case Rearrangement() | Transpose() | Expand() | Slice() | Gather():
            return (node.x,)
        case Split() | Tile() | GatherElements() | GatherND():
            return (node.x,)
        case ArgExtremum() | NonZero():
            return ()
        case TopK():
            return () if value is node.outputs[1] else (node.x,)
        case Cumulative() | Reduce(op="Sum" | "Prod") if value.dtype.bits == 64:
            return (node.x,)
        case Clip(min=Value() as low):
            return (low, node.max) if node.max else (low,)
        case Cast() if node.x.dtype.bits < node.to.bits and not node.x.dtype.is_float:
            return (node.x,)
        case Range():
            return node.start, node.delta
        case Full():
            return (node.fill,)
        case Where():
            return node.a, node.b
        case Concat():
            return node.parts
        case Binary(op="Add" | "Mul" | "Div" | "Mod" | "Min" | "Max") if (
            value.dtype.bits == 64
        ):
            return node.inputs
    return None


def is_embedding_lookup(node: Gather) -> bool:
    """Whether indices cannot be negative, or names show that this was an embedding."""
    table = node.x
    if table.data is None or table.rank != 2 or table.axis(node.axis) != 0:
        return False
    if not table.dtype.is_trainable or node.indices.rank == 0:
        return False
    scope = node.origin.scope
    # Under PyTorch, only nn.Embedding has a `weight` that Gather reads.
    was_layer = bool(scope) and (
        table.name.endswith(f"{scope[-1].name}.weight")
        or bool(_EMBEDDING_NAME.search(scope[-1].class_name or scope[-1].name))
    )
    is_named = table.name.endswith(".weight") and _EMBEDDING_NAME.search(table.name)
    return was_layer or bool(is_named) or is_nonnegative(node.indices)
