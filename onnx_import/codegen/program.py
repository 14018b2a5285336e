"""The stages from a graph to source text and the tensors that go with it."""

from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import annotation
from onnx_import.codegen.python.expr import Expr, Var
from onnx_import.codegen.python.statements import Return, Statement, walk
from onnx_import.codegen.render import render
from onnx_import.codegen.structure.flat import flat_module
from onnx_import.codegen.structure.fold import fold
from onnx_import.codegen.structure.resolve import resolve
from onnx_import.codegen.structure.tree import Module, Routine
from onnx_import.codegen.widen import widen
from onnx_import.ir.dtypes import DType
from onnx_import.ir.graph import MainGraph, Value
from onnx_import.ir.types import TensorType
from onnx_import.options import Options
from onnx_import.translation import Place, StoredTensor, Translation


def translate_graph(graph: MainGraph, file_name: str, options: Options) -> Translation:
    widen(graph)
    ctx = Context(graph)
    parameters = [Var(value.name) for value in graph.inputs]
    for value, var in zip(graph.inputs, parameters):
        ctx.bind(value, var)
    ctx.emit_nodes(graph)
    ctx.emit(Return([_result(value, ctx) for value in graph.outputs]))

    module = flat_module(ctx.members.all)
    root = Routine("forward", module, ctx.statements, parameters)
    sources = _sources(root, ctx)
    resolve(root, ctx)
    definitions = fold(root, options.class_name)
    types = [annotation(value.type) for value in graph.outputs]
    definitions[-1].methods[-1].returns = (
        types[0] if len(types) == 1 else f"tuple[{', '.join(types)}]"
    )
    source, lines = render(definitions, graph, file_name)
    places = {
        name: Place(path, line)
        for name, (path, statement) in sources.items()
        if (line := _line_of(statement, lines))
    }
    return Translation(source, _stored(module), "", places)


def _result(value: Value, ctx: Context) -> Expr:
    expr = ctx.tensor(value)
    if value.data is None:
        return expr
    # The caller may change what it gets, which must not change the model.
    is_text = isinstance(value.type, TensorType) and value.dtype is DType.STRING
    return expr.copy() if is_text else expr.clone()


def _stored(root: Module) -> tuple[StoredTensor, ...]:
    return tuple(
        StoredTensor(
            ".".join((*path, key) if key else path),
            weight.source.name if weight.source else "",
            weight.data,
        )
        for path, member in root.members()
        for key, weight in member.weights.items()
    )


def _sources(root: Routine, ctx: Context) -> dict[str, tuple[str, Statement]]:
    """For each ONNX value, the module and statement that compute it."""
    found: dict[str, tuple[str, Statement]] = {}
    for routine in root.walk():
        path = ".".join(routine.module.path) if routine.module else ""
        for statement in walk(routine.body):
            for var in statement.assigned():
                for value in ctx.values.get(var, ()):
                    found.setdefault(value.name, (path, statement))
    return found


def _line_of(statement: Statement | None, lines: dict[Statement, int]) -> int | None:
    while statement is not None and statement not in lines:
        statement = statement.successor
    return None if statement is None else lines[statement]
