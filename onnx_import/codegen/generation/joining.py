"""Make one model of several files, whose modules lie side by side or coincide."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.python.namespace import Namespace, identifier, pascal_case
from onnx_import.codegen.state.tree import MODULE_ATTRIBUTES
from onnx_import.codegen.translation import Part
from onnx_import.ir.analysis.pipeline import Pipeline
from onnx_import.ir.analysis.twins import find_twins
from onnx_import.ir.core.graph import MainGraph, Value
from onnx_import.ir.core.origin import Frame
from onnx_import.ir.core.weight_names import is_checkpoint_key


def join(
    parts: Sequence[Part], pipeline: Pipeline | None
) -> tuple[MainGraph, dict[Value, Value]]:
    """One graph with all the nodes, and for each copy of a constant its first twin."""
    graphs = [part.graph for part in parts]
    if len(graphs) == 1:
        return graphs[0], {}
    twins = find_twins(graphs)
    holder = _holder_of_decoder(graphs[pipeline.first]) if pipeline else []
    for graph, family in zip(graphs, twins.families):
        if pipeline and family == twins.families[pipeline.first]:
            _call_directly(graph, (*holder, "decoder"))
        elif pipeline and family == pipeline.encoder:
            # An exporter cuts it out of the model. Beside the decoder it has its old keys.
            _move(graph, ".".join([*holder, "encoder"]))
        elif len(set(twins.families)) > 1:
            _move(graph, identifier(parts[family].name, "part"))
    joined = MainGraph(
        [value for graph in graphs for value in graph.inputs],
        [node for graph in graphs for node in graph.nodes],
        [value for graph in graphs for value in graph.outputs],
        output_names=[name for graph in graphs for name in graph.output_names],
        declared_outputs=[type for graph in graphs for type in graph.declared_outputs],
        producer=graphs[0].producer,
        opset=graphs[0].opset,
    )
    return joined, twins.firsts


def _holder_of_decoder(graph: MainGraph) -> list[str]:
    for node in graph.walk():
        path = [part for frame in node.origin.scope for part in frame.name.split(".")]
        if "decoder" in path:
            return path[: path.index("decoder")]
    return []


def _call_directly(graph: MainGraph, path: tuple[str, ...]) -> None:
    """Spare the modules around `path` a method for each file that only calls on."""
    for node in graph.walk():
        outer, inner = node.origin.scope[: len(path)], node.origin.scope[len(path) :]
        if tuple(frame.name for frame in outer) == path:
            scope = (outer[-1]._replace(name=".".join(path)), *inner)
            node.attach(node.origin._replace(scope=scope), node.outputs)


def _move(graph: MainGraph, path: str) -> None:
    """Put all its modules and weights inside the module at `path`."""
    frame = Frame(path, pascal_case(path.rpartition(".")[2]))
    for value in graph.readers():
        if value.data is not None and is_checkpoint_key(value.name):
            value.name = f"{path}.{value.name}"
    for node in graph.walk():
        scope = (frame, *node.origin.scope)
        node.attach(node.origin._replace(scope=scope), node.outputs)


def hand_over(pipeline: Pipeline, entries: Sequence[Entry]) -> None:
    """Let the first call leave its states under the names that the later ones take."""
    later = entries[pipeline.later]
    entries[pipeline.first].present = {
        index: later.past[state.past] for index, state in pipeline.handed.items()
    }


def name_second_methods(entries: Sequence[Entry]) -> None:
    """A module that two files call gets `with_past`, or the like, beside `forward`."""
    callers = {r: entry.routine for entry in entries for r in entry.routine.walk()}
    for routine, caller in callers.items():
        module = routine.module
        if module is None or routine is caller:
            continue
        if (first := callers[module.routines[0]]) is not caller:
            taken = [*module.children, *(other.name for other in module.routines)]
            name = identifier(caller.name.removeprefix(f"{first.name}_"), "run")
            routine.name = Namespace([*MODULE_ATTRIBUTES, *taken]).claim(name)
