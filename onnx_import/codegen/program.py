"""The stages from a graph to source text and the tensors that go with it."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.classes import fold
from onnx_import.codegen.classes.definitions import Class
from onnx_import.codegen.classes.results import named_results
from onnx_import.codegen.classes.shapes import describe_shapes
from onnx_import.codegen.context import Context
from onnx_import.codegen.generation.additions import add_generation, make_entries
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.joining import join
from onnx_import.codegen.hierarchy import nest
from onnx_import.codegen.hierarchy.flat import flat
from onnx_import.codegen.hierarchy.outline import class_counts, outline
from onnx_import.codegen.hierarchy.resolve import resolve
from onnx_import.codegen.lower import lower
from onnx_import.codegen.lower.decoders import is_large_decoder
from onnx_import.codegen.naming.hints import is_telling
from onnx_import.codegen.ops.shared.results import owned_results
from onnx_import.codegen.ops.shared.size_checks import size_checks
from onnx_import.codegen.printing.render import Preamble, render
from onnx_import.codegen.protocol import emit_nodes
from onnx_import.codegen.python.expr import Var
from onnx_import.codegen.python.statements import Function, Return, Statement, walk
from onnx_import.codegen.state.freezing import settle_training
from onnx_import.codegen.state.members import Weight
from onnx_import.codegen.state.tree import Module, Routine
from onnx_import.codegen.translation import (
    Part,
    Place,
    StoredTensor,
    Translation,
    method_of,
)
from onnx_import.ir.analysis.interface import find_interface
from onnx_import.ir.analysis.pipeline import find_pipeline
from onnx_import.options import Options


def translate_graphs(parts: Sequence[Part], options: Options) -> Translation:
    graphs = [part.graph for part in parts]
    interfaces = [find_interface(graph) for graph in graphs]
    pipeline = find_pipeline(graphs, interfaces) if len(parts) > 1 else None
    for graph in graphs:
        lower(graph, fuse=options.fuse)
    is_large = options.fuse and any(map(is_large_decoder, graphs, interfaces))
    ctx = Context(*join(parts, pipeline), is_large_decoder=is_large)
    roots = [_emit(part, ctx) for part in parts]
    code = [e for root in roots for s in walk(root.body) for e in s.expressions()]

    model = (flat if options.flat else nest)(roots, ctx)
    frozen = settle_training(model, ctx.graph, options)
    code += (member.init for _, member in model.members())
    sources = {part.name: _sources(root, ctx) for part, root in zip(parts, roots)}
    entries = make_entries(graphs, interfaces, roots, pipeline, ctx)
    for root in roots:
        resolve(root, ctx)
    additions = add_generation(entries, pipeline, ctx, options.class_name)
    reserved = Preamble(code, additions).names
    definitions = fold(model, options.class_name, reserved, ctx.values)
    _complete_model(definitions, entries, reserved)
    _check_sizes(definitions[-1], parts)

    tensors = _stored(model)
    weight_count = sum(tensor.data.size for tensor in tensors)
    source, lines = render(definitions, parts, additions, weight_count)
    places = {part: _places(found, lines) for part, found in sources.items()}
    tree, classes = outline(model), class_counts(model)
    return Translation(source, tensors, tree, places, classes, frozen)


def _emit(part: Part, ctx: Context) -> Routine:
    graph = part.graph
    parameters = [Var(value.name) for value in graph.inputs]
    with ctx.block() as body:
        for value, var in zip(graph.inputs, parameters):
            ctx.bind(value, var)
        emit_nodes(graph, ctx)
        for value, name in zip(graph.outputs, graph.output_names):
            if len(graph.outputs) > 1 and is_telling(name):
                ctx.suggest(value, name)
        ctx.emit(Return(owned_results(graph, ctx)))
    return Routine(method_of(part.name), None, body, parameters)


def _complete_model(
    definitions: list[Class | Function], entries: Sequence[Entry], reserved: set[str]
) -> None:
    """Say in its class what the model takes and gives."""
    model = definitions[-1]
    assert isinstance(model, Class)
    for entry, method in zip(entries, model.methods[-len(entries) :]):
        entry.sign(method)
    if any(entry.is_decoder for entry in entries):
        # Its blocks all map the hidden states to themselves, and a cache has no shape.
        for definition in definitions:
            if isinstance(definition, Class):
                definition.docstring = ""
        return
    if len(entries) > 1:
        return
    graph = entries[0].graph
    if len(definitions) > 1:
        model.docstring = describe_shapes(
            [*zip(graph.inputs)], [*zip(graph.outputs)], {}
        )
    taken = {*reserved, *(definition.name for definition in definitions)}
    if not entries[0].interface.states:
        if results := named_results(model.methods[-1], graph, model.name, taken):
            definitions.insert(-1, results)


def _check_sizes(model: Class | Function, parts: Sequence[Part]) -> None:
    assert isinstance(model, Class)
    for part, method in zip(parts, model.methods[-len(parts) :]):
        parameters = dict(zip(part.graph.inputs, method.parameters))
        method.body[:0] = size_checks(part.built_in, parameters)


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


def _places(
    sources: dict[str, tuple[str, Statement]], lines: dict[Statement, int]
) -> dict[str, Place]:
    return {
        name: Place(path, line)
        for name, (path, statement) in sources.items()
        if (line := _line_of(statement, lines))
    }


def _line_of(statement: Statement | None, lines: dict[Statement, int]) -> int | None:
    while statement is not None and statement not in lines:
        statement = statement.successor
    return None if statement is None else lines[statement]
