"""The onnxruntime operators that skl2onnx writes."""

from __future__ import annotations

import re

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.ml.svm import Distance
from onnx_import.ir.nodes.rare.strings import text_input, with_last_axis
from onnx_import.ir.nodes.shared.regex import translate_pattern
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


@builder("CDist", domain="com.microsoft")
def cdist(raw: RawNode) -> Distance:
    metric = raw.choice("metric", "sqeuclidean", "euclidean", default="sqeuclidean")
    return Distance(a=raw.input(0), b=raw.input(1), squared=metric == "sqeuclidean")


class Tokenize(Node):
    """Finds `pattern`, or else splits at each of `separators`. Both are for Python's re."""

    x: Value
    pattern: str
    separators: tuple[str, ...]
    pad: str
    min_length: int
    mark: bool

    def infer(self) -> TensorType:
        return with_last_axis(self.x, DType.STRING)


@builder("Tokenizer", domain="com.microsoft")
def tokenizer(raw: RawNode) -> Tokenize:
    """Limits: patterns with alternatives or with several repeats are refused."""
    separators, pattern = raw.strings("separators", ()), raw.string("tokenexp", "")
    if separators == ("",) or (not separators and pattern == "."):
        separators, pattern = (), "(?s)."
    return Tokenize(
        x=text_input(raw),
        pattern="" if separators else _longest_match(pattern),
        separators=tuple(map(_longest_match, separators)),
        pad=raw.string("pad_value"),
        min_length=raw.int("mincharnum"),
        mark=raw.flag("mark"),
    )


def _longest_match(pattern: str) -> str:
    text, finds_longest = translate_pattern(pattern)
    if not finds_longest or re.fullmatch(text, ""):
        raise UnsupportedError(
            f"Python's re may not find the longest match of {pattern!r}"
        )
    return text
