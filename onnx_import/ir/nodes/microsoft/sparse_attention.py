"""The block-sparse attention of Phi-3-small."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    AttentionMask,
    ExplicitAttention,
    attend,
    merge_heads,
    rotate,
    rotation_angles,
)
from onnx_import.ir.nodes.microsoft.grouped_attention import (
    WriteCache,
    first_position,
    projected_heads,
)
from onnx_import.ir.nodes.microsoft.rotary import positions_from
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class VisibleBlocks(Node):
    """Narrows `visible` to layouts of blocks, which are in compressed sparse rows."""

    query: Value
    visible: Value
    start: Value
    row_starts: Value
    columns: Value
    block_size: int

    def infer(self) -> TensorType:
        return TensorType(DType.BOOL)


@builder("SparseAttention", domain=DOMAIN)
def sparse_attention(raw: RawNode) -> list[Value]:
    """Limits: hidden blocks are masked, and cost as much as the others. In a batch of
    unequal lengths each sequence gives what it gives alone, unlike on onnxruntime's CPU.
    """
    query, key, value = projected_heads(raw)
    lengths = raw.op("Cast", raw.input(8), to=DType.INT64)
    start = first_position(raw, lengths, query)
    interleaved = raw.flag("rotary_interleaved")
    raw.optional(10)  # the tables matter only with do_rotary
    if raw.flag("do_rotary"):
        positions = positions_from(raw, start, query.dim(2))
        angles = rotation_angles(raw, [raw.input(9), raw.input(10)], positions)
        query, key = (rotate(raw, x, angles, 0, interleaved) for x in (query, key))
    key, value = (
        raw.add(WriteCache(past=past, new=new, start=start, total=raw.input(7)))
        for past, new in [(raw.input(3), key), (raw.input(4), value)]
    )
    if (block_size := raw.int("sparse_block_size")) < 1:
        raise InvalidModelError("sparse_block_size must be positive")
    causal = AttentionMask(query=query, key=key, offset=start, lengths=lengths, right=0)
    mask = VisibleBlocks(
        query=query,
        visible=raw.add(causal),
        start=start,
        row_starts=raw.input(5),
        columns=raw.input(6),
        block_size=block_size,
    )
    scale = raw.float("scale", 0.0) or None
    node = ExplicitAttention(
        query=query, key=key, value=value, mask=raw.add(mask), scale=scale
    )
    y, _ = attend(raw, node)
    assert y is not None
    return [merge_heads(raw, y), key, value]
