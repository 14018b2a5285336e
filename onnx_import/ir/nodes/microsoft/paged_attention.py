"""Attention over a cache in pages, for batches of sequences without padding."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    AttentionMask,
    ExplicitAttention,
    Rotary,
    attend,
    merge_heads,
    table_rows,
)
from onnx_import.ir.nodes.microsoft.grouped_attention import (
    normalize_heads,
    projections,
)
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse
from onnx_import.ir.nodes.microsoft.quantized_cache import cache_scale, write_scaled
from onnx_import.ir.nodes.microsoft.ragged import (
    LocateTokens,
    PadTokens,
    UnpadTokens,
    sequence_lengths,
)
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class WritePages(Node):
    """`cache` is [pages, rows, heads, size], and `table` lists each sequence's pages."""

    cache: Value
    new: Value
    table: Value
    sequence: Value
    position: Value

    def infer(self) -> TensorType:
        return TensorType(self.cache.dtype, self.cache.shape)


class ReadPages(Node):
    cache: Value
    table: Value
    lengths: Value

    def infer(self) -> TensorType:
        _, rows, heads, size = map(self.cache.dim, range(4))
        shape = (self.table.dim(0), heads, self.table.dim(1) * rows, size)
        return TensorType(self.cache.dtype, shape)


@builder("PagedAttention", domain=DOMAIN)
def paged_attention(raw: RawNode) -> list[Value]:
    """Limits: no `slot_mapping`, `rotary_offset`, latent cache, cache of 4-bit floats,
    scales by token or Hadamard rotation.
    """
    refuse(raw, "rotary_offset", "v_head_size", slot_mapping=10)
    raw.choice("kv_cache_layout", "SEPARATE", default="SEPARATE")
    raw.optional(16)  # bounds on the lengths, as a hint for speed
    query, key, value = (
        raw.op("Reshape", x, constant([0, heads, fixed(x.dim(1)) // heads]))
        for x, heads in projections(raw)
    )
    query, key = normalize_heads(raw, query, key, weights_at=12)
    offsets, start, table = raw.input(5), raw.input(6), raw.input(7)
    sequence, step = raw.owner.add(LocateTokens(x=query, offsets=offsets), raw.origin)
    before = raw.op("Cast", raw.op("Gather", start, sequence), to=DType.INT64)
    position = raw.op("Add", before, step)
    query, key = _rotated(raw, query, key, position)
    lengths = raw.op("Add", start, sequence_lengths(raw, offsets))

    def write(cache: Value, new: Value) -> tuple[Value, Value]:
        node = WritePages(
            cache=cache, new=new, table=table, sequence=sequence, position=position
        )
        cache = raw.add(node)
        return raw.add(ReadPages(cache=cache, table=table, lengths=lengths)), cache

    key, key_cache = write_scaled(raw, write, raw.input(3), key, _scale(raw, "k"))
    value, value_cache = write_scaled(raw, write, raw.input(4), value, _scale(raw, "v"))
    query = raw.add(PadTokens(x=query, offsets=offsets))
    y = _attend(raw, raw.op("Transpose", query, perm=(0, 2, 1, 3)), key, value, lengths)
    y = raw.add(UnpadTokens(x=merge_heads(raw, y), sequence=sequence, step=step))
    return [y, key_cache, value_cache]


def _scale(raw: RawNode, side: str) -> Value | None:
    index = "kv".index(side)
    types = ("", "float16", "bfloat16", "int8", "int4", "float8e4m3fn")
    stated, cache = (
        raw.choice(f"{side}_cache_dtype", *types, default=""),
        raw.input(3 + index),
    )
    if (stated == "int4") != (cache.dtype is DType.UINT8):
        raise InvalidModelError(f"{cache!r} does not fit {side}_cache_dtype={stated!r}")
    return cache_scale(raw, side, 14 + index, [raw.int("kv_num_heads"), -1])


def _rotated(
    raw: RawNode, query: Value, key: Value, position: Value
) -> tuple[Value, Value]:
    interleaved = raw.flag("rotary_interleaved")
    if not raw.flag("do_rotary"):
        return query, key
    positions = raw.op("Unsqueeze", position, constant([1]))  # the same for all heads
    cos, sin = (table_rows(raw, raw.input(index), positions) for index in (8, 9))
    query, key = (
        raw.add(Rotary(x=x, cos=cos, sin=sin, interleaved=interleaved))
        for x in (query, key)
    )
    return query, key


def _attend(
    raw: RawNode, query: Value, key: Value, value: Value, lengths: Value
) -> Value:
    window = raw.int("local_window_size", -1)
    mask = AttentionMask(
        query=query,
        key=key,
        offset=raw.input(6),
        lengths=lengths,
        left=window - 1 if window > 0 else None,
        right=0 if raw.flag("is_causal", True) else None,
    )
    node = ExplicitAttention(
        query=query,
        key=key,
        value=value,
        mask=raw.add(mask),
        scale=raw.float("scale", 0.0) or None,
        softcap=raw.float("softcap", 0.0) or None,
        sinks=raw.optional(11),
    )
    y, _ = attend(raw, node)
    assert y is not None
    return y
