"""Caches of a fixed length, of which attention uses the first rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import ExplicitAttention, after_past
from onnx_import.ir.reader.raw import RawNode


class AppendToBuffer(Node):
    """Gives the rows that attention sees, and the buffer with `new` written into it."""

    buffer: Value
    new: Value
    used: Value
    beams: Value | None

    def infer(self) -> list[TensorType]:
        new = self.new
        seen = TensorType(new.dtype, (new.dim(0), new.dim(1), None, new.dim(3)))
        return [seen, TensorType(new.dtype, self.buffer.shape)]


class Cache(NamedTuple):
    """Past keys and values. Without `used`, they grow with each call."""

    key: Value | None
    value: Value | None
    used: Value | None = None  # how many rows of a buffer hold tokens
    beams: Value | None = None  # [batch, beam, row]: the beam whose buffer has that row

    @property
    def follows_beams(self) -> bool:
        return all((self.key, self.used, self.beams))

    @property
    def length(self) -> Value:
        if self.key is None:
            return constant(0)
        return self.used or constant(self.key.dim(2))


def with_cache(
    raw: RawNode, node: ExplicitAttention, cache: Cache
) -> tuple[ExplicitAttention, Value, Value]:
    """Attention over the past as well, and the keys and values to keep."""
    key, kept_key = _append(raw, cache.key, node.key, cache)
    value, kept_value = _append(raw, cache.value, node.value, cache)
    node = node.replace(key=key, value=value)
    if cache.follows_beams:
        assert cache.beams is not None
        if key.dim(3) != value.dim(3):
            raise UnsupportedError("cache_indirection needs values as wide as the keys")
        if node.mask and node.mask.dim(0) != 1:
            node = node.replace(mask=_per_beam(raw, node.mask, node.query, cache.beams))
    return node, kept_key, kept_value


def _append(
    raw: RawNode, past: Value | None, new: Value, cache: Cache
) -> Sequence[Value]:
    if past is None or cache.used is None:
        grown = after_past(raw, past, new)
        return grown, grown
    node = AppendToBuffer(buffer=past, new=new, used=cache.used, beams=cache.beams)
    return raw.owner.add(node, raw.origin)


def _per_beam(raw: RawNode, bias: Value, query: Value, beams: Value) -> Value:
    """When it decodes one token, all beams of a prompt read one row of the bias."""
    is_step = raw.op("Equal", constant(query.dim(2)), constant(1))
    width = raw.op("Where", is_step, constant(beams.dim(1)), constant(1))
    rows = raw.op("Range", *map(constant, (0, bias.dim(0), 1)))
    return raw.op("Gather", bias, raw.op("Div", rows, width))
