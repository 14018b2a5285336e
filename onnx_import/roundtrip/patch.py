"""Put revised tensors into the original protobuf, and part those that now differ."""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from onnx import (
    AttributeProto,
    FunctionProto,
    NodeProto,
    TensorProto,
    helper,
)

from onnx_import.errors import WeightsError, listed
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.graph import MAX_UNNAMED_LITERAL
from onnx_import.ir.core.sources import Reader, Source
from onnx_import.ir.load import places, protos
from onnx_import.ir.load.model_file import ModelFile
from onnx_import.output.tensor_bytes import fingerprint
from onnx_import.roundtrip.revision import Revision
from onnx_import.roundtrip.writer import ModelWriter

Readers: TypeAlias = list[Reader | None]


class Patch:
    def __init__(self, file: ModelFile, writer: ModelWriter) -> None:
        self._file, self._writer = file, writer
        self._model = model = file.proto
        self._parts: dict[str, list[Any]] = {}
        for path, part in places.parts(model):
            self._parts.setdefault(path, []).append(part)
        self._reads = Counter(
            name for node in protos.all_nodes(model) for name in node.input
        )
        self._names = protos.FreshNames(model.graph, reserved=self._reads)
        self._copies: dict[tuple[str, ...], tuple[FunctionProto, dict[str, Any]]] = {}
        self.parted: list[str] = []  # the names of the new tensors

    def original(self, source: Source) -> TensorData:
        part = self._parts[source.path][0]
        if isinstance(part, AttributeProto):
            numbers = np.array(part.floats or part.f, np.float32)
            return TensorData.of(numbers.reshape(source.shape))
        if not re.fullmatch(r"graph\.initializer\[\d+\]", source.path):
            part = copy.copy(part)  # the writer changes it in place
        return self._file.tensor(self._sparse_owner(source.path) or part, source.name)

    def apply(self, revision: Revision) -> None:
        """Functions are copied last, so that the copies have every other change."""
        apart = [
            (source, *group)
            for source in revision.changed
            for group in self._replace(source, revision)
        ]
        for source, data, readers in apart:
            self._part(source, data, readers, revision.changed[source])

    def _replace(
        self, source: Source, revision: Revision
    ) -> list[tuple[TensorData, Readers]]:
        """Write the tensor in its place if that suits some readers; give the other groups."""
        claims, original = revision.claims[source], revision.original(source)
        groups: dict[str, tuple[TensorData, Readers]] = {}
        for reader, data in claims.items():
            contents = fingerprint(data) if len(claims) > 1 else ""
            groups.setdefault(contents, (data, []))[1].append(reader)
        if len(groups) > 1 and all(
            reader and _is_in_subgraph(reader) for reader in claims
        ):
            # onnxruntime's searches want all their subgraphs to read the same outer values.
            return list(groups.values())
        is_kept = (
            len(claims) > 1 and groups.pop(fingerprint(original), None) is not None
        )
        apart = sorted(groups.values(), key=lambda group: None not in group[1])
        is_kept = is_kept or self._has_other_uses(source, claims, original)
        if apart and not is_kept and not self._sparse_owner(source.path):
            data, _ = apart.pop(0)
            for part in self._parts[source.path]:
                self._put(part, data)
        return apart

    def _has_other_uses(
        self, source: Source, readers: Collection[Reader | None], original: TensorData
    ) -> bool:
        """Whether a node that no key stands for must go on seeing the old contents.

        The generated code may have such a tensor built in if it is small, uniform or an
        integer. Other readers take its shape, repeat a key's work or were cut off.
        """
        claimed = {(reader.node, reader.input) for reader in readers if reader}
        if None in readers or self._reads[self._name_of(source.path)] <= len(claimed):
            return False
        if original.size <= MAX_UNNAMED_LITERAL or not original.dtype.is_trainable:
            return True
        return bool(((array := original.read()) == array.flat[0]).all())

    def _name_of(self, path: str) -> str:
        owner, is_attribute, rest = path.rpartition(".attribute[")
        if is_attribute and "initializer" not in rest:
            node = self._parts[owner][0]
            return node.output[0] if node.op_type == "Constant" else path
        return self._parts[path][0].name

    def _sparse_owner(self, path: str) -> Any:
        """The sparse tensor at `path`, if it is one. Tuning makes it dense."""
        return (
            places.at(self._model, path)
            if "sparse" in path.rpartition(".")[2]
            else None
        )

    def _put(self, part: TensorProto | AttributeProto, data: TensorData) -> None:
        if isinstance(part, TensorProto):
            self._writer.put(part, data)
        elif part.floats:
            part.floats[:] = data.read().ravel().tolist()
        else:
            part.f = data.read().item()

    def _part(
        self, source: Source, data: TensorData, readers: Readers, keys: list[str]
    ) -> None:
        """Give these readers a tensor of their own."""
        if None in readers:
            raise WeightsError(
                f"{listed(keys)} and other keys come from {source.name!r}, which the file "
                "holds once and cannot hold twice. Give them equal values."
            )
        bodies: dict[tuple[str, tuple[str, ...]], list[Reader]] = {}
        for reader in filter(None, readers):
            body = reader.node.rpartition(".node[")[0]
            bodies.setdefault((body, reader.calls), []).append(reader)
        for (body, calls), inside in bodies.items():
            self.parted.append(name := self._names.like(source.name))
            tensor = TensorProto(name=name, data_type=data.dtype, dims=data.shape)
            tensor = self._define(tensor, body, calls)
            if self._writer.is_external(self._parts[source.path][0]):
                tensor.data_location = TensorProto.EXTERNAL
            self._writer.put(tensor, data)
            for reader in inside:
                self._node(reader.node, calls).input[reader.input] = name

    def _define(
        self, tensor: TensorProto, body: str, calls: tuple[str, ...]
    ) -> TensorProto:
        """Add the tensor to the graph or function at the path `body`."""
        if body != "graph":
            if inner := re.fullmatch(r"(.*)\.attribute\[(\d+)\]\.g", body):
                nodes = self._node(inner[1], calls).attribute[int(inner[2])].g.node
            else:
                nodes = self._own_function(calls)[0].node
            nodes.insert(
                0, helper.make_node("Constant", [], [tensor.name], value=tensor)
            )
            return nodes[0].attribute[0].t
        graph = self._model.graph
        graph.initializer.append(tensor)
        if self._model.ir_version < 4:  # which wants every initializer among the inputs
            graph.input.append(
                helper.make_tensor_value_info(
                    tensor.name, tensor.data_type, tensor.dims
                )
            )
        return graph.initializer[-1]

    def _node(self, path: str, calls: tuple[str, ...]) -> NodeProto:
        return self._own_function(calls)[1][path] if calls else self._parts[path][0]

    def _own_function(
        self, calls: tuple[str, ...]
    ) -> tuple[FunctionProto, dict[str, Any]]:
        """A copy of the function for this call alone, and its parts by their first paths."""
        if calls not in self._copies:
            caller, functions = self._node(calls[-1], calls[:-1]), self._model.functions
            index = next(
                index
                for index, f in enumerate(functions)
                if (f.domain, f.name, f.overload)
                == (caller.domain, caller.op_type, caller.overload)
            )
            own = functions.add()
            own.CopyFrom(functions[index])
            # Not an overload, which onnxruntime would take for the original.
            own.name = caller.op_type = f"{own.name}_tuned_{len(functions)}"
            self._copies[calls] = (
                own,
                dict(places.body_parts(own, f"functions[{index}]")),
            )
        return self._copies[calls]


def _is_in_subgraph(reader: Reader) -> bool:
    return ".g.node[" in reader.node
