"""The types and small constants of a graph's values, from the converter's own builders."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from onnx import GraphProto, NodeProto, TypeProto

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import unknown
from onnx_import.ir.edit.bodies import Body
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import reads, real_inputs
from onnx_import.ir.reader.build import GraphBuilder
from onnx_import.ir.reader.infer import read_type
from onnx_import.ir.reader.support import check_supported


class Values:
    """The values of a model's main graph, subgraphs and function bodies, by name."""

    def __init__(self, file: ModelFile) -> None:
        check_supported(file)
        builder = _builder(file)
        builder.build_nodes(file.proto.graph.node)
        self.main: Mapping[str, Value] = builder.values
        self._bodies = builder.bodies

    def of(self, body: Body) -> Mapping[str, Value] | None:
        """None for a branch that never runs, or that cannot."""
        return self._bodies[id(body)][1] if id(body) in self._bodies else None


class _Recorder(GraphBuilder):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        # By the id of a body, which the entry keeps alive.
        self.bodies: dict[int, tuple[Body, Mapping[str, Value]]] = {}

    def build_nodes(self, nodes: Sequence[NodeProto]) -> None:
        super().build_nodes(nodes)
        if not self.is_trial:
            self.bodies[id(self.body)] = self.body, self.values


def infer_where_possible(
    file: ModelFile, nodes: Iterable[NodeProto]
) -> Mapping[str, Value]:
    """The values of `nodes`. After an unsupported one, the file's own types stand in."""
    builder, declared = _builder(file), declared_types(file.proto.graph)
    for node in nodes:
        try:
            if all(name in builder.values for name in reads(node)):
                builder.build_nodes([node])
                continue
        except UnsupportedError:
            pass
        for name in filter(declared.__contains__, node.output):
            if type := read_type(declared[name], unknown):
                builder.values[name] = Value(type, name)
    return builder.values


def declared_types(graph: GraphProto) -> dict[str, TypeProto]:
    infos = (*graph.value_info, *graph.output, *graph.input)
    return {info.name: info.type for info in infos if info.HasField("type")}


def _builder(file: ModelFile) -> _Recorder:
    builder = _Recorder(file)
    builder.define_initializers(file.proto.graph)
    for name, info in real_inputs(file.proto.graph).items():
        if type := read_type(info.type, unknown):
            builder.values[name] = Value(type, name)
    return builder
