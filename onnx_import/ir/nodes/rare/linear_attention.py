"""Attention as a recurrence over a matrix of state."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import merge_heads, split_heads
from onnx_import.ir.nodes.slicing import slice_axis
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class LinearAttention(Node):
    """All but `state` and `beta` are [batch, heads, length, size]."""

    query: Value
    key: Value
    value: Value
    state: Value | None
    decay: Value | None
    beta: Value | None
    scale: float | None
    output_heads: int
    keep_states: bool

    def infer(self) -> list[TensorType]:
        batch, heads, length, size = map(self.value.dim, range(4))
        state, dtype = (heads, self.key.dim(3), size), (self.state or self.query).dtype
        return [
            TensorType(self.query.dtype, (batch, self.output_heads, length, size)),
            TensorType(dtype, (batch, *state)),
            TensorType(dtype, (batch, length, *state)),
        ][: 2 + self.keep_states]


def last_states(raw: RawNode, states: Value, count: int) -> Value:
    """From [batch, steps, ...] to [count, batch, ...], with zeros for missing steps."""
    states = raw.op("Pad", states, constant([count, 0]), None, constant([1]))
    assert states.rank is not None
    perm = (1, 0, *range(2, states.rank))
    return raw.op("Transpose", slice_axis(raw, states, 1, -count), perm=perm)


@builder("LinearAttention")
@builder("LinearAttention", domain="com.microsoft")
def linear_attention(raw: RawNode) -> list[Value]:
    """Limits: it runs token by token."""
    raw.ignore("chunk_size")  # a hint for speed
    state, window = raw.optional(3), raw.int("state_window", 0)
    if state and window:
        state = raw.op("Gather", state, constant(-1))
    rules = ("linear", "gated", "delta", "gated_delta")
    rule = raw.choice("update_rule", *rules, default="gated_delta")
    decay = raw.input(4) if "gated" in rule else None
    query_heads, key_heads = raw.count("q_num_heads"), raw.count("kv_num_heads")
    heads = raw.int("v_num_heads", 0) or key_heads
    if max(heads, query_heads) % min(heads, query_heads):
        raise InvalidModelError(f"{query_heads} heads cannot share {heads} states")
    query = split_heads(raw, raw.input(0), query_heads)
    width, size = raw.input(1).dim(2), query.dim(3)
    if isinstance(width, int) and isinstance(size, int):
        key_heads = width // size  # onnxruntime allows fewer than kv_num_heads
    node = LinearAttention(
        query=query,
        key=split_heads(raw, raw.input(1), key_heads),
        value=split_heads(raw, raw.input(2), heads),
        state=state,
        decay=decay and split_heads(raw, decay, heads),
        beta=raw.input(5) if "delta" in rule else None,
        scale=raw.float("scale", 0.0) or None,
        output_heads=max(heads, query_heads),
        keep_states=window > 0 or raw.has_output(2),
    )
    output, *states = raw.owner.add(node, raw.origin)
    if window:
        states[0] = last_states(raw, states[1], window)
    return [merge_heads(raw, output), *states]
