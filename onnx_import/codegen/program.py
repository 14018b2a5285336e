"""The stages from a graph to source text and the tensors that go with it."""

from __future__ import annotations

from onnx_import.codegen.classes import fold
from onnx_import.codegen.classes.definitions import Class
from onnx_import.codegen.classes.results import named_results
from onnx_import.codegen.classes.shapes import describe_shapes
from onnx_import.codegen.context import Context
from onnx_import.codegen.generation.additions import add_generation, is_decoder
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.signature import keep_last_logits
from onnx_import.codegen.hierarchy import nest
from onnx_import.codegen.hierarchy.flat import flat
from onnx_import.codegen.hierarchy.outline import class_counts, outline
from onnx_import.codegen.hierarchy.resolve import resolve
from onnx_import.codegen.lower import lower
from onnx_import.codegen.naming.hints import is_telling
from onnx_import.codegen.ops.shared.results import owned_results
from onnx_import.codegen.printing.render import Preamble, render
from onnx_import.codegen.protocol import emit_nodes
from onnx_import.codegen.python.expr import Var
from onnx_import.codegen.python.statements import Return, Statement, walk
from onnx_import.codegen.state.freezing import settle_training
from onnx_import.codegen.state.members import Weight
from onnx_import.codegen.state.tree import Module, Routine
from onnx_import.codegen.translation import Place, StoredTensor, Translation
from onnx_import.ir.analysis.interface import find_interface
from onnx_import.ir.core.graph import MainGraph
from onnx_import.options import Options


def translate_graph(graph: MainGraph, file_name: str, options: Options) -> Translation:
    interface = find_interface(graph)
    lower(graph, fuse=options.fuse)
    ctx = Context(graph)
    parameters = [Var(value.name) for value in graph.inputs]
    for value, var in zip(graph.inputs, parameters):
        ctx.bind(value, var)
    emit_nodes(graph, ctx)
    for value, name in zip(graph.outputs, graph.output_names):
        if len(graph.outputs) > 1 and is_telling(name):
            ctx.suggest(value, name)
    ctx.emit(Return(owned_results(graph, ctx)))
    code = [
        expr for statement in walk(ctx.statements) for expr in statement.expressions()
    ]

    root = (flat if options.flat else nest)(ctx.statements, parameters, ctx)
    assert root.module is not None
    frozen = settle_training(root.module, graph, options)
    code += (member.init for _, member in root.module.members())
    sources = _sources(root, ctx)
    entry = Entry(graph, interface, root)
    if is_decoder(interface):
        keep_last_logits(entry, ctx)
    resolve(root, ctx)
    additions = add_generation(entry, ctx, [options.class_name])
    reserved = Preamble(code, additions).names
    definitions = fold(root, options.class_name, reserved, ctx.values)
    model = definitions[-1]
    assert isinstance(model, Class)
    entry.sign(model.methods[-1])
    if len(definitions) > 1:
        model.docstring = describe_shapes(
            [*zip(graph.inputs)], [*zip(graph.outputs)], {}
        )
    taken = {*reserved, *(definition.name for definition in definitions)}
    if not interface.states:
        if results := named_results(model.methods[-1], graph, model.name, taken):
            definitions.insert(-1, results)

    source, lines = render(definitions, graph, file_name, additions)
    places = {
        name: Place(path, line)
        for name, (path, statement) in sources.items()
        if (line := _line_of(statement, lines))
    }
    tree, classes = outline(root.module), class_counts(root.module)
    return Translation(source, _stored(root.module), tree, places, classes, frozen)


def _stored(root: Module) -> tuple[StoredTensor, ...]:
    return tuple(
        StoredTensor(
            ".".join((*path, key) if key else path),
            _onnx_name(weight),
            weight.data,
        )
        for path, member in root.members()
        for key, weight in member.weights.items()
    )


def _onnx_name(weight: Weight) -> str:
    lineages = weight.data.lineages
    return lineages[0].source.name if lineages else ""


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
