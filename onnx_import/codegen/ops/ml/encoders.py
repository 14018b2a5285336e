from __future__ import annotations

import numpy

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import LIST
from onnx_import.codegen.python.expr import (
    Expr,
    Literal,
    Name,
    Var,
    binary,
    comprehension,
    conditional,
)
from onnx_import.codegen.python.symbols import F, np, torch
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.ml.encoders import (
    Locate,
    MapToRow,
    OneHotCategory,
    Pick,
    ZipMap,
    item_dtype,
)


@implements(Locate)
def locate(node: Locate, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.x.dtype is DType.STRING:
        keys = ctx.attribute(node.keys.tolist(), "categories")
        return ctx.helper("locate_strings")(x, keys, ctx.device)
    return ctx.helper("locate")(x, ctx.buffer(TensorData.of(node.keys), "categories"))


@implements(Pick)
def pick(node: Pick, ctx: Context) -> Expr:
    table, index = ctx.tensor(node.table), ctx.tensor(node.index)
    if node.table.dtype is not DType.STRING:
        # A 0-d index would be read on the host.
        return table[index] if node.index.rank else table[index[None]][0]
    picked = table[index.cpu().numpy()]
    return picked if node.index.rank else np.array(picked, dtype=Name("object"))


@implements(OneHotCategory)
def one_hot(node: OneHotCategory, ctx: Context) -> Expr:
    hot = F.one_hot(ctx.tensor(node.position), node.count + node.allows_unknown)
    return (hot[..., :-1] if node.allows_unknown else hot).to(ctx.dtype(node.output))


@implements(ZipMap)
def zip_map(node: ZipMap, ctx: Context) -> Expr:
    labels, row = ctx.attribute(node.labels.tolist(), "labels"), Var("row")
    entry = Name("dict")(Name("zip")(labels, row, strict=True))
    return comprehension(entry, row, ctx.tensor(node.x).tolist())


@implements(MapToRow)
def map_to_row(node: MapToRow, ctx: Context) -> Expr:
    source, key = ctx.tensor(node.map), Var("key")
    item = _converted(source[key], item_dtype(node.map), node.to)
    if node.keys is None:
        row = comprehension(item, key, Name("sorted")(source))
    else:
        if isinstance(node.keys, numpy.ndarray):
            keys = ctx.attribute(node.keys.tolist(), "vocabulary")
        else:
            keys = Name("range")(len(node.keys))
        if item.parts == (source, key):
            item = source.get(key, node.fill)
        else:
            item = conditional(binary(key, "in", source), item, node.fill)
        row = comprehension(item, key, keys)
    row = ctx.let(row, "row", LIST)
    if node.to is DType.STRING:
        return np.array([row], dtype=Name("object"))
    return torch.tensor([row], **ctx.like(node.output))


def _converted(item: Expr, dtype: DType, to: DType) -> Expr:
    if dtype is to:
        return item
    if to is DType.STRING:
        return Name("format")(item, Literal("f"))
    number = Name("float")(item) if dtype is DType.STRING else item
    return number if to.is_float else Name("int")(number)
