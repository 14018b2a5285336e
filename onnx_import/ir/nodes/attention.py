"""Attention and rotary position embeddings, on [batch, heads, length, size]."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.fused import DotProductAttention
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

SCORE_STAGES = ("scaled", "capped", "masked", "weights")


class AttentionMask(Node):
    """`mask`, padded to the number of keys, and narrowed to the keys a query may see."""

    query: Value
    key: Value
    mask: Value | None = None
    offset: Value | None = None  # the first query's position: a number, or one a batch
    lengths: Value | None = None  # how many keys are not padding
    left: int | None = None  # how far a query sees
    right: int | None = None

    def infer(self) -> TensorType:
        return TensorType(self.mask.dtype if self.mask else DType.BOOL)


class ExplicitAttention(Node):
    """What the fused kernel cannot do. The second output is the scores at `stage`."""

    query: Value
    key: Value
    value: Value
    mask: Value | None = None
    scale: float | None = None
    softcap: float | None = None
    sinks: Value | None = None  # for each head, the score of a key that has no value
    precision: DType | None = None  # of the softmax
    stage: str | None = None

    def infer(self) -> list[TensorType]:
        rows = [self.query.dim(axis) for axis in range(3)]
        widths = self.value.dim(3), self.key.dim(2)
        return [TensorType(self.query.dtype, (*rows, width)) for width in widths]


class Rotary(Node):
    """Rotates as many pairs of features as `cos` has columns."""

    x: Value
    cos: Value
    sin: Value
    interleaved: bool

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


def split_heads(raw: RawNode, x: Value, heads: int) -> Value:
    """From [batch, length, heads * size] to [batch, heads, length, size]."""
    width = x.dim(2)
    if heads < 1 or (isinstance(width, int) and width % heads):
        raise InvalidModelError(f"{x!r} cannot be split into {heads} heads")
    size = width // heads if isinstance(width, int) else -1
    x = raw.op("Reshape", x, constant([0, 0, heads, size]))
    return raw.op("Transpose", x, perm=(0, 2, 1, 3))


def merge_heads(raw: RawNode, x: Value) -> Value:
    width = x.dim(1) * x.dim(3)
    x = raw.op("Transpose", x, perm=(0, 2, 1, 3))
    return raw.op("Reshape", x, constant([0, 0, width if type(width) is int else -1]))


def after_past(raw: RawNode, past: Value | None, new: Value) -> Value:
    return new if past is None else raw.op("Concat", past, new, axis=2)


def attend(
    raw: RawNode, node: ExplicitAttention, *, causal: bool = False
) -> Sequence[Value | None]:
    """Add `node`, as the fused kernel if it can be. `causal` aligns the first rows."""
    query, key, mask = node.query, node.key, node.mask
    is_explicit = any((node.softcap, node.sinks, node.precision, node.stage))
    if causal and (mask or is_explicit):
        mask = raw.add(AttentionMask(query=query, key=key, mask=mask, right=0))
    if is_explicit:
        return raw.owner.add(node.replace(mask=mask), raw.origin)
    fused = DotProductAttention(
        query=query,
        key=key,
        value=node.value,
        mask=mask,
        scale=node.scale,
        causal=causal and mask is None,
        grouped=query.dim(1) != key.dim(1),
    )
    return raw.add(fused), None


@builder("Attention")
def attention(raw: RawNode) -> list[Value | None]:
    query, key, value = raw.input(0), raw.input(1), raw.input(2)
    raw.ignore("q_num_heads", "kv_num_heads")  # four axes say it themselves
    is_flat = query.rank == 3 or (query.rank is None and raw.has("q_num_heads"))
    if is_flat:
        query = split_heads(raw, query, raw.count("q_num_heads"))
        key, value = (
            split_heads(raw, x, raw.count("kv_num_heads")) for x in (key, value)
        )
    key = after_past(raw, raw.optional(4), key)
    value = after_past(raw, raw.optional(5), value)
    mask, causal = _standard_mask(raw, query, key)
    stage = raw.numbered("qk_matmul_output_mode", SCORE_STAGES)
    precision = raw.dtype("softmax_precision", query.dtype)
    node = ExplicitAttention(
        query=query,
        key=key,
        value=raw.op("Cast", value, to=query.dtype),
        mask=mask,
        scale=raw.float("scale", None),
        softcap=raw.float("softcap") or None,
        precision=precision if precision.bits < query.dtype.bits else None,
        stage=stage if raw.has_output(3) else None,
    )
    y, scores = attend(raw, node, causal=causal)
    assert y is not None
    return [merge_heads(raw, y) if is_flat else y, key, value, scores]


def _standard_mask(raw: RawNode, query: Value, key: Value) -> tuple[Value | None, bool]:
    """The mask, and whether the plain causal mask is still to be added."""
    mask, past, lengths = raw.optional(3), raw.optional(4), raw.optional(6)
    if mask is not None and mask.dtype is not DType.BOOL:
        mask = raw.op("Cast", mask, to=query.dtype)
    causal = raw.flag("is_causal")
    left, right = raw.int("left_window_size", -1), raw.int("right_window_size", -1)
    may_be_short = mask and raw.version > 23 and mask.dim(-1) != key.dim(2)
    is_narrowed = lengths or max(left, right) >= 0 or (causal and past)
    if not (is_narrowed or may_be_short or (mask and (mask.rank or 0) < 2)):
        return mask, causal
    offset = None
    if causal or max(left, right) >= 0:
        if past is not None:
            offset = constant(past.dim(2))
        elif lengths is not None:
            offset = raw.op("Sub", lengths, constant(query.dim(2)))
    node = AttentionMask(
        query=query,
        key=key,
        mask=mask,
        offset=offset,
        lengths=lengths,
        left=None if left < 0 else left,
        right=0 if causal else None if right < 0 else right,
    )
    return raw.add(node), False


@builder("FlexAttention", domain="ai.onnx.preview")
def flex_attention(raw: RawNode) -> Sequence[Value | None]:
    if list(filter(raw.has, ["score_mod", "prob_mod", "softmax_precision"])):
        return raw.expand()
    query, key, value = raw.input(0), raw.input(1), raw.input(2)
    scale = raw.float("scale", None)
    return attend(
        raw, ExplicitAttention(query=query, key=key, value=value, scale=scale)
    )


def table_rows(raw: RawNode, table: Value, positions: Value | None) -> Value:
    """The cosines or sines at these positions."""
    if table.role is Role.UNKNOWN:  # fine-tuning must leave the angles alone
        table.role = Role.BUFFER
    return table if positions is None else raw.op("Gather", table, positions)


def rotation_angles(
    raw: RawNode, caches: Sequence[Value], positions: Value | None
) -> list[Value]:
    """The rows of the cosine and sine tables, with an axis for the heads."""
    with raw.before_the_blocks(*caches, positions):
        rows = [table_rows(raw, cache, positions) for cache in caches]
        return [raw.op("Unsqueeze", angles, constant([-3])) for angles in rows]


def rotate(
    raw: RawNode, x: Value, angles: Sequence[Value], heads: int, interleaved: bool
) -> Value:
    """Rotate `x`, whose heads may still lie side by side on its last axis."""
    is_flat = x.rank == 3 or (x.rank is None and heads > 0)
    x = split_heads(raw, x, heads) if is_flat else x
    cos, sin = angles
    x = raw.add(Rotary(x=x, cos=cos, sin=sin, interleaved=interleaved))
    return merge_heads(raw, x) if is_flat else x


@builder("RotaryEmbedding")
def rotary_embedding(raw: RawNode) -> Value:
    raw.ignore("rotary_embedding_dim")  # the tables must have half as many columns
    angles = rotation_angles(raw, [raw.input(1), raw.input(2)], raw.optional(3))
    heads, interleaved = raw.int("num_heads", 0), raw.flag("interleaved")
    return rotate(raw, raw.input(0), angles, heads, interleaved)
