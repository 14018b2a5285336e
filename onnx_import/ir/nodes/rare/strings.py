"""Operators on strings."""

from __future__ import annotations

import itertools

import numpy as np

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import broadcast_values, require_same_length
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.shared.regex import translate_pattern
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def text_input(raw: RawNode, index: int = 0) -> Value:
    value = raw.input(index)
    if value.dtype is not DType.STRING:
        raise InvalidModelError(f"{value!r} must hold strings")
    return value


def with_last_axis(x: Value, dtype: DType, size: int | None = None) -> TensorType:
    return TensorType(dtype, None if x.shape is None else (*x.shape, size))


class StringConcat(Node):
    a: Value
    b: Value

    def infer(self) -> TensorType:
        return TensorType(DType.STRING, broadcast_values(self.a, self.b))


@builder("StringConcat")
def string_concat(raw: RawNode) -> StringConcat:
    return StringConcat(a=text_input(raw), b=text_input(raw, 1))


class StringSplit(Node):
    x: Value
    delimiter: str
    max_splits: int  # -1: no limit

    def infer(self) -> list[TensorType]:
        counts = TensorType(DType.INT64, self.x.shape)
        return [with_last_axis(self.x, DType.STRING), counts]


@builder("StringSplit")
def string_split(raw: RawNode) -> StringSplit:
    """Limits: as in onnxruntime, only spaces count as whitespace."""
    return StringSplit(
        x=text_input(raw),
        delimiter=raw.string("delimiter", ""),
        max_splits=raw.int("maxsplit", -1),
    )


class StringNormalizer(Node):
    x: Value
    case: str  # lower, upper or none
    stopwords: tuple[str, ...]
    case_sensitive: bool

    def infer(self) -> TensorType:
        shape = self.x.shape
        return TensorType(DType.STRING, shape and (*shape[:-1], None))


@builder("StringNormalizer")
def string_normalizer(raw: RawNode) -> StringNormalizer:
    """Limits: Turkish and Azeri locales, which change case their own way, are refused."""
    locale = raw.string("locale", "")
    if locale.lower().startswith(("tr", "az", "turk")):
        raise UnsupportedError(f"locale {locale!r} is not supported")
    return StringNormalizer(
        x=text_input(raw),
        case=raw.choice("case_change_action", "LOWER", "UPPER", "NONE").lower(),
        stopwords=raw.strings("stopwords", ()),
        case_sensitive=raw.flag("is_case_sensitive"),
    )


class RegexFullMatch(Node):
    x: Value
    pattern: str  # for Python's re

    def infer(self) -> TensorType:
        return TensorType(DType.BOOL, self.x.shape)


@builder("RegexFullMatch")
def regex_full_match(raw: RawNode) -> RegexFullMatch:
    """Limits: Unicode classes, the U flag and flags after the start are refused."""
    pattern = translate_pattern(raw.string("pattern", ""))
    return RegexFullMatch(x=text_input(raw), pattern=pattern.text)


class CountNGrams(Node):
    x: Value
    columns: tuple[
        tuple[tuple[str | int, ...], int], ...
    ]  # n-grams, and where each goes
    width: int
    max_skip: int

    def infer(self) -> TensorType:
        shape = self.x.shape
        return TensorType(DType.FLOAT32, shape and (*shape[:-1], self.width))


@builder("TfIdfVectorizer")
def tf_idf_vectorizer(raw: RawNode) -> Value:
    x = raw.input(0)
    words, numbers = raw.strings("pool_strings", ()), raw.ints("pool_int64s", ())
    pool = words if x.dtype is DType.STRING else numbers
    bounds = itertools.pairwise((*raw.ints("ngram_counts"), len(pool)))
    grams = [
        pool[first : first + length]
        for length, (start, stop) in enumerate(bounds, 1)
        for first in range(max(start, 0), min(stop, len(pool)), length)
    ]
    indices = raw.ints("ngram_indexes")
    if min(indices, default=-1) < 0 or len(grams) > len(indices):
        raise InvalidModelError("ngram_indexes must give each n-gram a column")
    lengths = range(raw.int("min_gram_length"), raw.int("max_gram_length") + 1)
    counter = CountNGrams(
        x=x,
        columns=tuple(pair for pair in zip(grams, indices) if len(pair[0]) in lengths),
        width=max(indices) + 1,
        max_skip=raw.int("max_skip_count"),
    )
    counts = raw.add(counter)
    mode, weights = raw.choice("mode", "TF", "IDF", "TFIDF"), raw.floats("weights", ())
    if mode == "IDF":
        counts = raw.op("Min", counts, constant(1, DType.FLOAT32))
    if mode == "TF" or set(weights) <= {1}:
        return counts
    require_same_length(ngram_indexes=indices, weights=weights)
    by_column = np.ones(counter.width)
    by_column[list(indices)] = weights
    return raw.op("Mul", counts, constant(by_column, DType.FLOAT32))
