"""The onnxruntime operators that skl2onnx writes."""

from __future__ import annotations

import re

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.rare.strings import text_input, with_last_axis
from onnx_import.ir.nodes.shared.regex import translate_pattern
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Tokenize(Node):
    """Finds `pattern`, or else splits at each of `separators`. Both are for Python's re."""

    x: Value
    pattern: str
    separators: tuple[str, ...]
    pad: str
    min_length: int
    mark: bool
    first_is_longest: bool  # onnxruntime takes the longest match, Python's re the first

    def infer(self) -> TensorType:
        return with_last_axis(self.x, DType.STRING)


@builder("Tokenizer", domain="com.microsoft")
def tokenizer(raw: RawNode) -> Tokenize:
    """Limits: no separator may match the empty string. Repeats that are nested and
    ambiguous, such as `(a+)+`, take exponential time."""
    separators, expression = raw.strings("separators", ()), raw.string("tokenexp", "")
    if separators == ("",) or (not separators and expression == "."):
        separators, expression = (), "(?s)."
    patterns = [translate_pattern(text) for text in separators or [expression]]
    texts = tuple(pattern.text for pattern in patterns)
    if separators and any(re.fullmatch(text, "") for text in texts):
        raise UnsupportedError(f"one of {separators} matches the empty string")
    if not any(texts) or (min_length := raw.int("mincharnum")) < 1:
        raise InvalidModelError("it needs a pattern, and a mincharnum of 1 or more")
    return Tokenize(
        x=text_input(raw),
        pattern="" if separators else texts[0],
        separators=texts if separators else (),
        pad=raw.string("pad_value"),
        min_length=min_length,
        mark=raw.flag("mark"),
        first_is_longest=all(pattern.finds_longest for pattern in patterns),
    )


class MurmurHash(Node):
    """MurmurHash3 in its 32-bit form, of each string or of each number's bytes."""

    takes_any_type = True

    x: Value
    seed: int
    signed: bool

    def infer(self) -> TensorType:
        return TensorType(DType.INT32 if self.signed else DType.UINT32, self.x.shape)


@builder("MurmurHash3", domain="com.microsoft")
def murmur_hash(raw: RawNode) -> MurmurHash:
    seed, signed = raw.int("seed", 0) % 2**32, raw.int("positive", 1) != 1
    return MurmurHash(x=raw.input(0), seed=seed, signed=signed)
