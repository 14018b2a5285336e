from __future__ import annotations

import json
from collections.abc import Sequence

import numpy

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Name, unless
from onnx_import.codegen.python.symbols import np
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.nodes.rare.strings import (
    CountNGrams,
    RegexFullMatch,
    StringConcat,
    StringNormalizer,
    StringSplit,
)


@implements(StringConcat)
def concat(node: StringConcat, ctx: Context) -> Expr:
    joined = ctx.tensor(node.a) + ctx.tensor(node.b)
    # numpy gives a bare str for two 0-d arrays.
    return joined if node.output.rank else np.array(joined, dtype=Name("object"))


@implements(StringSplit)
def split(node: StringSplit, ctx: Context) -> Sequence[Expr]:
    call = ctx.helper("split_strings")(
        ctx.tensor(node.x),
        ctx.device,
        delimiter=unless(node.delimiter, ""),
        max_splits=unless(node.max_splits, -1),
    )
    return ctx.unpack(call, ["parts", "counts"])


@implements(StringNormalizer)
def normalize(node: StringNormalizer, ctx: Context) -> Expr:
    stopwords = None
    if node.stopwords:
        stopwords = ctx.attribute(list(node.stopwords), "stopwords")
    return ctx.helper("normalize_strings")(
        ctx.tensor(node.x),
        case=unless(node.case, "none"),
        stopwords=stopwords,
        case_sensitive=unless(node.case_sensitive, False) if stopwords else None,
    )


@implements(RegexFullMatch)
def full_match(node: RegexFullMatch, ctx: Context) -> Expr:
    return ctx.helper("full_match")(ctx.tensor(node.x), node.pattern, ctx.device)


@implements(CountNGrams)
def count(node: CountNGrams, ctx: Context) -> Expr:
    table = numpy.frombuffer(json.dumps(node.columns).encode(), numpy.uint8)
    init = ctx.helper("NGramCounter")(
        node.width, table_bytes=len(table), max_skip=unless(node.max_skip, 0)
    )
    layer = ctx.layer(
        init, "ngrams", table=Weight(TensorData.of(table), is_buffer=True)
    )
    assert layer is not None
    return layer(ctx.tensor(node.x)).to(ctx.dtype(node.output))
