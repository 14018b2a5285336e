"""The n-grams of a decoder's tokens: banning repeats, and hashing them."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import DOMAIN, add_optional
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class BanRepeats(Node):
    """A token that would complete an n-gram for the second time scores -inf."""

    tokens: Value
    scores: Value
    size: int

    def infer(self) -> TensorType:
        return TensorType(self.scores.dtype, self.scores.shape)


@builder("NGramRepeatBlock", domain=DOMAIN)
def ngram_repeat_block(raw: RawNode) -> BanRepeats:
    if (size := raw.int("ngram_size")) < 1:
        raise InvalidModelError("attribute ngram_size must be 1 or more")
    return BanRepeats(tokens=raw.input(0), scores=raw.input(1), size=size)


class HashNGrams(Node):
    """Gives each token's hashes, and the last `size - 1` tokens for the next call."""

    tokens: Value
    multipliers: Value
    moduli: Value  # one for each head; the heads of bigrams come first
    starts: Value | None  # of the sequences in packed tokens, and the end of the last
    past: Value | None
    size: int
    fill: Value  # stands for the tokens before a sequence
    resets: bool  # `fill` ends a sequence wherever it occurs

    def infer(self) -> list[TensorType]:
        tokens, dtype = self.tokens, self.tokens.dtype
        if self.starts:
            batch, places = self.starts.dim(0) - 1, [tokens.dim(0)]
        else:
            batch, places = tokens.dim(0), [tokens.dim(0), tokens.dim(1)]
        hashes = TensorType(dtype, (*places, self.moduli.dim(0)))
        return [hashes, TensorType(dtype, (batch, self.size - 1))]


@builder("NGramHashMapping", "VarlenNGramHashMapping", domain=DOMAIN)
def ngram_hash_mapping(raw: RawNode) -> list[Value]:
    """Limits: no segments, and no captured states."""
    is_packed = raw.op_type == "VarlenNGramHashMapping"
    past, offsets, end = (raw.optional(index + int(is_packed)) for index in (3, 4, 5))
    tokens, moduli, size = raw.input(0), raw.input(2), raw.int("max_ngram_size")
    heads, pad = (size - 1) * raw.int("n_head_per_ngram"), raw.int("pad_id")
    if size < 2 or moduli.static_shape not in ((heads,), None):
        raise InvalidModelError(f"{moduli!r} does not fit n-grams of up to {size}")
    if raw.int("state_update_capacity", 0):
        raise UnsupportedError("state_update_capacity is not supported")
    node = HashNGrams(
        tokens=tokens,
        multipliers=raw.input(1),
        moduli=moduli,
        starts=raw.input(3) if is_packed else None,
        past=past,
        size=size,
        fill=end or constant(pad, tokens.dtype),
        resets=raw.flag("reset_on_eos") and end is not None,
    )
    hashes, present = raw.owner.add(node, raw.origin)
    return [add_optional(raw, hashes, offsets), present]
