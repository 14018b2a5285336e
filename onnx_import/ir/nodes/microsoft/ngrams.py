"""Keeping a decoder from repeating itself."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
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
