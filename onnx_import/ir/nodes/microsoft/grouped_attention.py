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
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse, split_along
from onnx_import.ir.nodes.microsoft.quantized_cache import cache_scale, write_scaled
from onnx_import.ir.nodes.microsoft.rotary import positions_from
from onnx_import.ir.nodes.slicing import slice_axis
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


class SlideCache(Node):
    """Gives the old and new rows, the position of the first, and the next cache."""

    past: Value
    new: Value
    start: Value
    lengths: Value
    window: int

    def infer(self) -> list[TensorType]:
        batch, heads, length, size = map(self.new.dim, range(4))
        capacity = formula("max", self.past.dim(2), self.window)
        return [
            TensorType(self.new.dtype, (batch, heads, capacity + length, size)),
            TensorType(DType.INT64, (batch,)),
            TensorType(self.new.dtype, (batch, heads, capacity, size)),
        ]


class _Caches:
    """Writes the new rows of one step, which lie from `start` to `lengths`."""

    def __init__(self, raw: RawNode, start: Value, lengths: Value, window: int) -> None:
        self.raw, self.start, self.lengths, self.window = raw, start, lengths, window
        self.first: Value | None = None  # the position of row 0, if the caches slide

    def write(self, past: Value, new: Value) -> tuple[Value, Value]:
        raw, start, lengths = self.raw, self.start, self.lengths
        if not raw.flag("sliding_window_cache"):
            total = raw.input(6)
            cache = raw.add(WriteCache(past=past, new=new, start=start, total=total))
            return cache, cache
        node = SlideCache(
            past=past, new=new, start=start, lengths=lengths, window=self.window
        )
        joined, first, present = raw.owner.add(node, raw.origin)
        self.first = self.first or first
        return joined, present

    def row_of(self, position: Value) -> Value:
        return self.raw.op("Sub", position, self.first) if self.first else position


@builder("GroupQueryAttention", domain=DOMAIN)
def group_query_attention(raw: RawNode) -> list[Value | None]:
    """Limits: no `query_seqlens` or scores before the softmax, and no bias or scores
    with a sliding cache. Under a local window, the rows for a prompt's padding may
    differ from onnxruntime's.
    """
    refuse(raw, query_seqlens=16)
    query, key, value = projected_heads(raw)
    window = raw.int("local_window_size", -1)
    _check_cache(raw, query, key, window)
    query, key = normalize_heads(raw, query, key, weights_at=14)
    with raw.before_the_blocks(raw.input(5), constant(query.dim(2))):
        last = raw.op("Cast", raw.input(5), to=DType.INT64)
        if last.rank != 1:
            last = raw.op("Reshape", last, constant([-1]))
        lengths = raw.op("Add", last, constant(1))
        start = first_position(raw, lengths, query)
    query, key = _rotated(raw, query, key, start)
    # A layer that borrows another's cache brings no keys of its own.
    may_borrow = key.dim(2) != query.dim(2)
    kept = first_position(raw, lengths, key) if may_borrow else start
    caches = _Caches(raw, kept, lengths, window)
    key, present_key = _with_past(raw, caches, key, "k")
    value, present_value = _with_past(raw, caches, value, "v")
    is_causal, total = raw.flag("causal", True), raw.input(6).dims
    is_plain = raw.optional(3) and not (raw.optional(10) or caches.first or may_borrow)
    if is_plain and is_causal and total:
        mask = _causal_mask(raw, start, last, (query.dim(2), total[0]), window)
        key, value = (slice_axis(raw, x, 2, 0, total[0]) for x in (key, value))
    else:
        node = AttentionMask(
            query=query,
            key=key,
            mask=raw.optional(10),
            offset=caches.row_of(start),
            lengths=caches.row_of(lengths),
            left=window - 1 if window > 0 else None,
            right=0 if is_causal else None,
        )
        mask = raw.add(node)
    y, scores = _attend(raw, query, key, value, mask)
    return [merge_heads(raw, y), present_key, present_value, scores]


def _causal_mask(
    raw: RawNode, start: Value, last: Value, shape: tuple[Dim, Dim], window: int
) -> Value:
    """For that many queries and keys. It needs no tensor of a layer, so all share it."""
    with raw.before_the_blocks(start, constant(list(shape))):
        rows = positions_from(raw, start, shape[0])
        keys = raw.op("Range", constant(0), constant(shape[1]), constant(1))
        newest = raw.op("Min", rows, raw.op("Unsqueeze", last, constant([1])))
        axes = constant([1, 3])
        mask = raw.op("LessOrEqual", keys, raw.op("Unsqueeze", newest, axes))
        if window < 1:
            return mask
        too_old = raw.op("Sub", raw.op("Unsqueeze", rows, axes), constant(window))
        return raw.op("And", mask, raw.op("Greater", keys, too_old))


def _check_cache(raw: RawNode, query: Value, key: Value, window: int) -> None:
    has_past = raw.optional(3) is not None
    queries, keys = query.dim(2), key.dim(2)
    if isinstance(queries, int) and isinstance(keys, int) and keys != queries:
        if keys or not has_past:
            raise InvalidModelError(f"it has {queries} queries but {keys} new keys")
    if raw.flag("sliding_window_cache"):
        if window < 1 or not has_past:
            raise InvalidModelError("a sliding cache needs a past and a local window")
        if raw.optional(10) or raw.has_output(3):
            raise UnsupportedError(
                "a sliding cache with a bias or scores is not supported"
            )


def _with_past(
    raw: RawNode, caches: _Caches, new: Value, side: str
) -> tuple[Value, Value]:
    """The keys ("k") or values ("v") that attention reads, and their next cache."""
    index = "kv".index(side)
    past, bits = raw.optional(3 + index), raw.int("kv_cache_bit_width", 0)
    scale = cache_scale(raw, side, 12 + index, [raw.int("kv_num_heads"), 1, -1])
    if past is None:
        if scale is not None:
            raise UnsupportedError("a quantized cache without a past is not supported")
        return new, new
    if scale is not None and (bits == 4) != (past.dtype is DType.UINT8):
        raise InvalidModelError(f"{past!r} cannot hold codes of {bits} bits")
    return write_scaled(raw, caches.write, past, new, scale)


def _attend(
    raw: RawNode, query: Value, key: Value, value: Value, mask: Value
) -> tuple[Value, Value | None]:
    is_smooth = raw.int("smooth_softmax", 0) == 1
    if raw.int("qk_output", 0) != 2 and raw.has_output(3):
        raise UnsupportedError("scores before the softmax are not supported")
    node = ExplicitAttention(
        query=query,
        key=key,
        value=value,
        mask=mask,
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
    return y, scores


def first_position(raw: RawNode, lengths: Value, new: Value) -> Value:
    """A first prompt is padded on the right, so it can be longer than its length."""
    return raw.op("Max", raw.op("Sub", lengths, constant(new.dim(2))), constant(0))


def _head_counts(raw: RawNode) -> list[int]:
    heads = [raw.count("num_heads"), *[raw.count("kv_num_heads")] * 2]
    if heads[0] % heads[1]:
        raise InvalidModelError(f"{heads[0]} heads cannot share {heads[1]} keys")
    return heads


def projected_heads(raw: RawNode) -> list[Value]:
    """Query, key and value as [batch, heads, length, size]."""
    if raw.optional(1):
        return [split_heads(raw, *part) for part in projections(raw)]
    heads = _head_counts(raw)
    return split_along(raw, split_heads(raw, raw.input(0), sum(heads)), heads, axis=1)


def projections(raw: RawNode) -> list[tuple[Value, int]]:
    """Query, key and value with their numbers of heads. The first may hold all three."""
    heads = _head_counts(raw)
    if raw.optional(1) is None:
        size = fixed(raw.input(0).dim(-1)) // sum(heads)
        operands = split_along(raw, raw.input(0), [count * size for count in heads])
    else:
        operands = [raw.input(index) for index in range(3)]
    return list(zip(operands, heads))


def normalize_heads(
    raw: RawNode, query: Value, key: Value, weights_at: int
) -> tuple[Value, Value]:
    """The RMS norms of each head, if the node has their two weights."""
    shared = raw.float("qk_norm_epsilon", 1e-6)
    epsilons = [raw.float(f"{side}_norm_epsilon", shared) for side in "qk"]
    if not (raw.optional(weights_at) or raw.optional(weights_at + 1)):
        return query, key
    query, key = (
        raw.op("RMSNormalization", x, raw.input(index), epsilon=epsilon)
        for index, (x, epsilon) in enumerate(zip([query, key], epsilons), weights_at)
    )
    return query, key


def _rotated(
    raw: RawNode, query: Value, key: Value, start: Value
) -> tuple[Value, Value]:
    interleaved = raw.flag("rotary_interleaved")
    if not raw.flag("do_rotary"):
        return query, key
    with raw.before_the_blocks(start, raw.input(6), raw.optional(9)):
        positions = _rotary_positions(raw, start, query.dim(2))
    angles = rotation_angles(raw, [raw.input(7), raw.input(8)], positions)
    query = rotate(raw, query, angles, 0, interleaved)
    if key.dim(2) != query.dim(2):
        angles = [slice_axis(raw, angle, -2, 0, key.dim(2)) for angle in angles]
    return query, rotate(raw, key, angles, 0, interleaved)


def _rotary_positions(raw: RawNode, start: Value, length: Dim) -> Value:
    """Of given positions, a first prompt uses only the very first, and counts on."""
    if (given := raw.optional(9)) is None:
        return positions_from(raw, start, length)
    first = raw.op("Gather", raw.op("Reshape", given, constant([-1])), constant(0))
    total = raw.input(6)
    is_prompt = raw.op("Equal", total, constant(length, total.dtype))
    return raw.op("Where", is_prompt, positions_from(raw, first, length), given)
