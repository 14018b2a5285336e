"""GatedDeltaNet: linear attention with its gates, on tokens as [..., heads, size]."""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.gates import trained, widened
from onnx_import.ir.nodes.microsoft.operands import fixed, split_along
from onnx_import.ir.nodes.microsoft.ragged import PadTokens, unpad_tokens
from onnx_import.ir.nodes.rare.linear_attention import LinearAttention
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"
RULES = ("linear", "gated", "delta", "gated_delta")


class UnitLength(Node):
    """Scales each vector on the last axis. Unlike LpNormalization, it has an epsilon."""

    x: Value

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


class DeltaTransitions(Node):
    """The decays, keys and deltas of the first steps, for speculative decoding."""

    key: Value
    value: Value
    state: Value
    decay: Value
    beta: Value
    counts: Value
    capacity: int

    def infer(self) -> TensorType:
        width = sum(x.dim(2) * x.dim(3) for x in (self.decay, self.key, self.value))
        return TensorType(self.state.dtype, (self.key.dim(0), self.capacity * width))


class _Tokens(NamedTuple):
    """`beta` ends in the axis of the heads. The others have one more."""

    query: Value
    key: Value
    value: Value
    decay: Value | None
    beta: Value | None


@builder("GatedDeltaNet", domain=DOMAIN)
def gated_delta_net(raw: RawNode) -> list[Value | None]:
    """Limits: it runs token by token. State updates need the rule `gated_delta`."""
    raw.ignore("chunk_size")  # a hint for speed
    flat = _read_tokens(raw)
    is_batched, offsets = flat.value.rank == 4, raw.optional(3)
    tokens = flat if is_batched else _Tokens._make(x and _batched(raw, x) for x in flat)
    state = raw.optional(6)
    state = state and _swap_last(raw, state)
    query, key, value, decay = (
        x and raw.op("Transpose", x, perm=(0, 2, 1, 3)) for x in tokens[:4]
    )
    assert query and key and value
    node = LinearAttention(
        query=query if state else widened(raw, query),  # the state is always float32
        key=key,
        value=value,
        state=state,
        decay=decay,
        beta=tokens.beta,
        scale=raw.float("scale", 0.0) or None,
        output_heads=fixed(value.dim(1)),
        keep_states=False,
    )
    y, final = raw.owner.add(node, raw.origin)
    y = raw.op("Transpose", raw.op("Cast", y, to=value.dtype), perm=(0, 2, 1, 3))
    if offsets is not None:
        y = unpad_tokens(raw, y, flat.value, offsets)
    elif not is_batched:
        y = raw.op("Reshape", y, constant([-1, y.dim(2), y.dim(3)]))
    return [y, _swap_last(raw, final), _transitions(raw, tokens, state)]


def _swap_last(raw: RawNode, state: Value) -> Value:
    return raw.op("Transpose", state, perm=(0, 1, 3, 2))


def _batched(raw: RawNode, x: Value) -> Value:
    """Padding leaves the state alone, since its key and its decay's logarithm are 0."""
    if (offsets := raw.optional(3)) is not None:
        return raw.add(PadTokens(x=x, offsets=offsets))
    if x.shape is None:
        raise UnsupportedError(f"the rank of {x!r} must be known")
    return raw.op("Reshape", x, constant([raw.input(6).dim(0), -1, *x.shape[1:]]))


def _read_tokens(raw: RawNode) -> _Tokens:
    query, key, value = _projections(raw)
    if value.rank not in (3, 4) or not query.rank == key.rank == value.rank:
        raise UnsupportedError("its query, key and value must have 3 or 4 known axes")
    if value.rank == 4 and raw.optional(3):
        raise InvalidModelError("tokens with cu_seqlens cannot have a batch axis")
    heads, value_heads = fixed(query.dim(-2)), fixed(value.dim(-2))
    if heads < 1 or value_heads % heads:
        raise InvalidModelError(f"{value_heads} heads cannot share {heads} keys")
    if raw.flag("qk_l2_norm"):
        query, key = (raw.add(UnitLength(x=x)) for x in (query, key))
    rule = raw.choice("update_rule", *RULES, default="gated_delta")
    raw.ignore("gate_activation", "gate_lower_bound", "beta_activation")  # by the rule
    decay = _decay(raw, value) if "gated" in rule else None
    return _Tokens(query, key, value, decay, _beta(raw) if "delta" in rule else None)


def _projections(raw: RawNode) -> list[Value]:
    """The first input may hold all three, whose sizes then follow from the state."""
    if raw.optional(1) is not None:
        return [raw.input(index) for index in range(3)]
    packed = raw.input(0)
    heads, value_size, size = (fixed(raw.input(6).dim(axis)) for axis in (1, 2, 3))
    width = (fixed(packed.dim(-1)) - heads * value_size) // 2
    parts = split_along(raw, packed, [width, width, heads * value_size])
    shapes = [(width // size, size), (width // size, size), (heads, value_size)]
    outer = [0] * ((packed.rank or 2) - 1)
    return [
        raw.op("Reshape", part, constant([*outer, *shape]))
        for part, shape in zip(parts, shapes)
    ]


def _decay(raw: RawNode, value: Value) -> Value:
    """Its logarithm, with an axis for the features of a key."""
    decay = widened(raw, raw.input(4))
    if decay.rank != value.rank:
        decay = raw.op("Unsqueeze", decay, constant([-1]))
    kinds = ("none", "softplus", "qwen", "sigmoid", "kda")
    if (kind := raw.choice("gate_activation", *kinds, default="none")) == "none":
        return decay
    by_head = constant([value.dim(-2), -1])
    rate, bias = (raw.op("Reshape", trained(raw.input(i)), by_head) for i in (7, 8))
    rate, decay = raw.op("Exp", rate), raw.op("Add", decay, bias)
    if kind in ("softplus", "qwen"):
        return raw.op("Mul", raw.op("Neg", rate), raw.op("Softplus", decay))
    bound = constant(raw.float("gate_lower_bound", -5.0), DType.FLOAT32)
    return raw.op("Mul", bound, raw.op("Sigmoid", raw.op("Mul", rate, decay)))


def _beta(raw: RawNode) -> Value:
    beta = widened(raw, raw.input(5))
    kind = raw.choice("beta_activation", "none", "sigmoid", default="none")
    return raw.op("Sigmoid", beta) if kind == "sigmoid" else beta


def _transitions(raw: RawNode, tokens: _Tokens, state: Value | None) -> Value | None:
    capacity, is_active = raw.int("state_update_capacity", 0), raw.optional(10)
    if not raw.has_output(2):
        return None
    if not (tokens.decay and tokens.beta and state and capacity > 0):
        raise UnsupportedError(
            "state updates need a capacity, a state and the rule gated_delta"
        )
    counts = raw.input(9)
    if is_active is not None:
        is_active = raw.op("Cast", is_active, to=DType.BOOL)
        counts = raw.op("Where", is_active, counts, constant(0, counts.dtype))
    node = DeltaTransitions(
        key=tokens.key,
        value=tokens.value,
        state=state,
        decay=tokens.decay,
        beta=tokens.beta,
        counts=counts,
        capacity=capacity,
    )
    return raw.add(node)
