"""GroupQueryAttention, the attention of onnxruntime-genai's decoders."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim, formula
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    AttentionMask,
    ExplicitAttention,
    attend,
    merge_heads,
    rotate,
    rotation_angles,
    split_heads,
)
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse, split_last
from onnx_import.ir.nodes.microsoft.rotary import positions_from
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class WriteCache(Node):
    past: Value
    new: Value
    start: Value
    total: Value

    def infer(self) -> TensorType:
        new, total = self.new, self.total.dims
        length = formula("max", self.past.dim(2), total[0]) if total else None
        return TensorType(new.dtype, (new.dim(0), new.dim(1), length, new.dim(3)))


@builder("GroupQueryAttention", domain=DOMAIN)
def group_query_attention(raw: RawNode) -> list[Value | None]:
    """Limits: no quantized or window-sized cache, fused query and key norms,
    `query_seqlens`, or scores before the softmax. Under a local window, the rows for
    a prompt's padding may differ from onnxruntime's.
    """
    refuse(raw, "sliding_window_cache", k_scale=12, v_scale=13, q_norm_weight=14)
    refuse(raw, k_norm_weight=15, query_seqlens=16)
    raw.ignore("kv_cache_bit_width", "q_norm_epsilon", "k_norm_epsilon")
    raw.ignore("qk_norm_epsilon")
    for name in ("k_quant_type", "v_quant_type"):
        raw.choice(name, "NONE", default="NONE")
    query, key, value = _grouped_heads(raw)
    last = raw.op("Cast", raw.input(5), to=DType.INT64)
    if last.rank != 1:
        last = raw.op("Reshape", last, constant([-1]))
    lengths = raw.op("Add", last, constant(1))
    start = _first_position(raw, lengths, query)
    # A layer that borrows another's cache brings no keys of its own.
    may_borrow = key.dim(2) != query.dim(2)
    interleaved = raw.flag("rotary_interleaved")
    if raw.flag("do_rotary"):
        positions = _rotary_positions(raw, start, query.dim(2))
        angles = rotation_angles(raw, [raw.input(7), raw.input(8)], positions)
        query = rotate(raw, query, angles, 0, interleaved)
        if may_borrow:
            bounds = [constant([bound]) for bound in (0, key.dim(2), -2)]
            angles = [raw.op("Slice", angle, *bounds) for angle in angles]
        key = rotate(raw, key, angles, 0, interleaved)
    if raw.optional(3) is not None:
        kept = _first_position(raw, lengths, key) if may_borrow else start
        key, value = (
            raw.add(WriteCache(past=past, new=new, start=kept, total=raw.input(6)))
            for past, new in [(raw.input(3), key), (raw.input(4), value)]
        )
    window = raw.int("local_window_size", -1)
    mask = AttentionMask(
        query=query,
        key=key,
        mask=raw.optional(10),
        offset=start,
        lengths=lengths,
        left=window - 1 if window > 0 else None,
        right=0 if raw.flag("causal", True) else None,
    )
    is_smooth = raw.int("smooth_softmax", 0) == 1
    if raw.int("qk_output", 0) != 2 and raw.has_output(3):
        raise UnsupportedError("scores before the softmax are not supported")
    node = ExplicitAttention(
        query=query,
        key=key,
        value=value,
        mask=raw.add(mask),
        scale=raw.float("scale", 0.0) or None,
        softcap=raw.float("softcap", 0.0) or None,
        sinks=raw.optional(11) or (constant(0, query.dtype) if is_smooth else None),
        stage="weights" if raw.has_output(3) else None,
    )
    y, scores = attend(raw, node)
    assert y is not None
    if scores is not None:  # a cache may have rows to spare
        total = raw.op("Reshape", raw.input(6), constant([1]))
        bounds = [constant([0], total.dtype), total, constant([3], total.dtype)]
        scores = raw.op("Slice", scores, *bounds)
    return [merge_heads(raw, y), key, value, scores]


def _first_position(raw: RawNode, lengths: Value, new: Value) -> Value:
    """A first prompt is padded on the right, so it can be longer than its length."""
    return raw.op("Max", raw.op("Sub", lengths, constant(new.dim(2))), constant(0))


def _grouped_heads(raw: RawNode) -> list[Value]:
    heads = [raw.count("num_heads"), *[raw.count("kv_num_heads")] * 2]
    if heads[0] % heads[1]:
        raise InvalidModelError(f"{heads[0]} heads cannot share {heads[1]} keys")
    if raw.optional(1) is None:
        size = fixed(raw.input(0).dim(2)) // sum(heads)
        operands = split_last(raw, raw.input(0), [count * size for count in heads])
    else:
        operands = [raw.input(index) for index in range(3)]
    return [split_heads(raw, x, count) for x, count in zip(operands, heads)]


def _rotary_positions(raw: RawNode, start: Value, length: Dim) -> Value:
    """Of given positions, a first prompt uses only the very first, and counts on."""
    if (given := raw.optional(9)) is None:
        return positions_from(raw, start, length)
    first = raw.op("Gather", raw.op("Reshape", given, constant([-1])), constant(0))
    total = raw.input(6)
    is_prompt = raw.op("Equal", total, constant(length, total.dtype))
    return raw.op("Where", is_prompt, positions_from(raw, first, length), given)
