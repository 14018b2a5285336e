from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.control import as_expression, in_step
from onnx_import.codegen.protocol import emit_nodes, implements
from onnx_import.codegen.python.annotations import INT, LIST
from onnx_import.codegen.python.expr import (
    Expr,
    Literal,
    Name,
    Var,
    binary,
    comprehension,
    lift,
    starred,
    unless,
)
from onnx_import.codegen.python.statements import Assign, Evaluate, For
from onnx_import.codegen.python.symbols import np, torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.rare.sequences import (
    Absent,
    ConcatFromSequence,
    IsPresent,
    SequenceAt,
    SequenceConstruct,
    SequenceErase,
    SequenceInsert,
    SequenceMap,
    SplitToSequence,
    Unwrap,
)


@implements(SequenceConstruct)
def construct(node: SequenceConstruct, ctx: Context) -> Expr:
    return lift([ctx.tensor(item) for item in node.items])


@implements(SequenceInsert)
def insert(node: SequenceInsert, ctx: Context) -> Expr:
    items, item = ctx.tensor(node.sequence), ctx.tensor(node.item)
    if node.position is None:
        return lift([starred(items), item])
    if node.position.scalar == 0:
        return lift([item, starred(items)])
    position = ctx.let(ctx.int(node.position), "position", INT)
    return lift([starred(items[:position]), item, starred(items[position:])])


@implements(SequenceErase)
def erase(node: SequenceErase, ctx: Context) -> Expr:
    items, fixed = ctx.tensor(node.sequence), node.position.scalar
    if fixed in (0, -1):
        return items[:-1] if fixed else items[1:]
    position = ctx.let(ctx.int(node.position), "position", INT)
    rest = items[position:][1:] if fixed is None else items[fixed + 1 :]
    return items[:position] + rest


@implements(SequenceAt)
def at(node: SequenceAt, ctx: Context) -> Expr:
    return ctx.tensor(node.sequence)[ctx.int(node.position)]


@implements(SplitToSequence)
def split(node: SplitToSequence, ctx: Context) -> Expr:
    x, sizes = ctx.tensor(node.x), None
    if node.split and node.split.rank is None:
        sizes = ctx.tensor(node.split).tolist()
    elif node.split:
        sizes = ctx.ints(node.split) if node.split.rank else ctx.int(node.split)
    if node.x.dtype is DType.STRING:
        return ctx.helper("split_text_array")(x, lift(sizes), node.axis)
    if sizes is None:
        return Name("list")(x.unbind(dim=unless(node.axis, 0)))
    size = node.x.dim(node.axis) if node.x.shape else None
    if node.split and not node.split.rank and not (isinstance(size, int) and size):
        return ctx.helper("split_into_list")(x, sizes, node.axis)
    return Name("list")(x.split(sizes, dim=unless(node.axis, 0)))


@implements(ConcatFromSequence)
def concat(node: ConcatFromSequence, ctx: Context) -> Expr:
    items, axis = ctx.tensor(node.sequence), unless(node.axis, 0)
    if node.output.dtype is DType.STRING:
        return (np.stack if node.new_axis else np.concatenate)(items, axis=axis)
    return (torch.stack if node.new_axis else torch.cat)(items, dim=axis)


@implements(SequenceMap)
def map_items(node: SequenceMap, ctx: Context) -> Sequence[Expr]:
    items = [Var("item") for _ in node.sequences]
    target, source = in_step(items, [ctx.tensor(value) for value in node.sequences])
    lists = [Var("outputs", LIST) for _ in node.outputs]
    with ctx.block() as body:
        for value, item in zip(node.body.inputs, items):
            ctx.bind(value, item)
        emit_nodes(node.body, ctx)
        results = [ctx.tensor(value) for value in node.body.outputs]
        element = as_expression(body, results[0]) if len(results) == 1 else None
        for outputs, result in zip(lists, results):
            ctx.emit(Evaluate(outputs.append(result)))
    if element is not None:
        return [comprehension(element, target, source)]
    for outputs in lists:
        ctx.emit(Assign(outputs, []))
    ctx.emit(For(target, source, body))
    return lists


@implements(Absent)
def absent(node: Absent, ctx: Context) -> Expr:
    return Literal(None)


@implements(IsPresent)
def is_present(node: IsPresent, ctx: Context) -> Expr:
    test = binary(ctx.tensor(node.optional), "is not", None)
    return torch.tensor(test, device=ctx.device)


@implements(Unwrap)
def unwrap(node: Unwrap, ctx: Context) -> Expr:
    ctx.emit(Assign(contents := Var(), ctx.tensor(node.optional)))
    return contents
