"""One sweep from protobuf to typed nodes: builders, folding and type inference."""

from __future__ import annotations

import copy
import difflib
import itertools
from collections import ChainMap, Counter
from collections.abc import Callable, Sequence
from typing import Any

import onnx
from onnx import defs, helper

from onnx_import.errors import (
    InvalidModelError,
    LimitError,
    OnnxImportError,
    UnsupportedError,
    reporting_bugs,
)
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, MainGraph, Node, Reading, Value
from onnx_import.ir.core.origin import Frame, Origin, Scope
from onnx_import.ir.core.sizes import unknown
from onnx_import.ir.core.sources import Reader
from onnx_import.ir.core.types import TensorType, Type
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.places import place_of
from onnx_import.ir.reader.functions import schema_function
from onnx_import.ir.reader.infer import check_operands, read_type
from onnx_import.ir.reader.provenance import Provenance
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import (
    NEWEST_OPSETS,
    Operator,
    find_extended,
    find_operator,
)
from onnx_import.ir.reader.support import check_supported, opset_versions, with_remedies

LOOKAHEAD = 100  # nodes that are built on trial after a branch


def build_graph(file: ModelFile) -> MainGraph:
    check_supported(file)
    model, builder = file.proto, GraphBuilder(file)
    builder.define_initializers(model.graph)
    inputs = [
        _input(info) for info in model.graph.input if info.name not in builder.values
    ]
    builder.values.update((value.name, value) for value in inputs)
    try:
        builder.build_nodes(model.graph.node)
    except UnsupportedError as error:
        raise with_remedies(error, file) from error.__cause__
    names = [info.name for info in model.graph.output]
    return MainGraph(
        inputs,
        builder.nodes,
        [builder.lookup(name) for name in names],
        output_names=names,
        declared_outputs=[read_type(info.type, unknown) for info in model.graph.output],
        producer=model.producer_name,
        opset=builder.opsets.get(""),
    )


def _input(info: onnx.ValueInfoProto) -> Value:
    # Each named size gets a symbol of its own: equal names do not prove equal sizes.
    type = read_type(info.type, unknown)
    if type is None:
        raise InvalidModelError(
            f"input {info.name!r} has no type. Declare one in the model."
        )
    return Value(type, info.name)


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    is_empty = isinstance(value, list | tuple) and not value
    return helper.make_attribute(
        name, value, attr_type=onnx.AttributeProto.INTS if is_empty else None
    )


def _unsupported(op_type: str, opset: int) -> UnsupportedError:
    return UnsupportedError(f"{op_type} at opset {opset} is not supported")


def _unknown_attribute(name: str, raw: RawNode) -> UnsupportedError:
    message = f"attribute {name!r} is not supported"
    if close := difflib.get_close_matches(name, raw.read - raw.attributes.keys(), 1):
        message += f"; it may be a misspelling of {close[0]!r}"
    return UnsupportedError(message)


class GraphBuilder:
    """Builds the nodes of one graph or function body."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.body: onnx.GraphProto | onnx.FunctionProto = file.proto.graph
        self.provenance = Provenance(file.proto)
        self.functions = {
            (f.domain, f.name, f.overload): f for f in file.proto.functions
        }
        self.calls: Counter[tuple[Scope, str]] = Counter()
        self.opsets = opset_versions(file.proto)
        self.values: ChainMap[str, Value] = ChainMap()
        self.nodes: list[Node] = []
        self.arguments: dict[str, onnx.AttributeProto] = {}  # of the function call
        self.call_places: tuple[str, ...] = ()  # of the calls that led into the body
        self.omitted: frozenset[str] = frozenset()  # inputs that the call left out
        self.scope: Scope = ()
        self.function_scope: Scope = ()
        self.may_not_run = False  # so sizes that do not fit are no error
        self.protos: Sequence[onnx.NodeProto] = ()  # of the graph in hand
        self.position = 0  # of the node in hand among them
        self.is_trial = False
        # By the id of a loop's body, which each entry keeps alive.
        self.state_types: dict[int, tuple[onnx.GraphProto, list[Type]]] = {}
        self.uncounted_states: dict[int, tuple[onnx.GraphProto, set[int]]] = {}

    def _child(self, **changes: Any) -> GraphBuilder:
        child = copy.copy(self)
        child.__dict__.update({"values": self.values.new_child(), **changes})
        return child

    def lookup(self, name: str) -> Value:
        value = self.values.maps[0].get(name) or self.values.get(name)
        if value is None:
            raise InvalidModelError(f"nothing defines the value {name!r}")
        return value

    def define_initializers(self, graph: onnx.GraphProto) -> None:
        tensors: list[tuple[str, Any]] = [(t.name, t) for t in graph.initializer]
        tensors += [(t.values.name, t) for t in graph.sparse_initializer]
        for name, tensor in tensors:
            data = self.file.tensor(tensor, name)
            role = self.provenance.role(name, data, in_node=False)
            self.values[name] = Value.of(data, self.provenance.original(name), role)

    def build_nodes(self, nodes: Sequence[onnx.NodeProto]) -> None:
        self.protos = nodes
        for self.position, proto in enumerate(nodes):
            names = list(proto.output)
            own_scope = self.provenance.scope(proto)
            scope = self.function_scope + own_scope if own_scope else self.scope
            origin = Origin(proto.op_type, proto.name or "".join(names[:1]), scope)
            try:
                outputs = self._build_node(proto, names, origin)
            except OnnxImportError as error:
                raise error.at(origin.op_type, str(origin)) from error.__cause__
            for name, value in itertools.zip_longest(names, outputs):
                if name and value is not None:
                    value.name = value.name or name
                    self.values[name] = value
                elif name:
                    raise InvalidModelError(f"{origin} cannot produce {name!r}")

    def _build_node(
        self, proto: onnx.NodeProto, names: list[str], origin: Origin
    ) -> Sequence[Value | None]:
        inputs = [
            self._operand(proto, index) if name and name not in self.omitted else None
            for index, name in enumerate(proto.input)
        ]
        attributes = {}
        for attribute in proto.attribute:
            if not attribute.ref_attr_name:
                attributes[attribute.name] = attribute
            elif attribute.ref_attr_name in self.arguments:
                argument = copy.copy(self.arguments[attribute.ref_attr_name])
                argument.name = attribute.name
                attributes[attribute.name] = argument
        domain = proto.domain
        if self.functions:
            if function := self.functions.get((domain, origin.op_type, proto.overload)):
                calls = (*self.call_places, place_of(proto))
                caller = self._child(call_places=calls)
                return caller._call_function(function, inputs, attributes, origin)
        opset = self.opsets.get(domain, 1)
        operator = find_extended(self.file.extensions, domain, origin.op_type, opset)
        if operator is None:
            raise _unsupported(origin.op_type, opset)
        first = len(self.nodes)
        try:
            return self._apply(operator, inputs, attributes, names, origin)
        except UnsupportedError as error:
            stub = self.file.extensions.stub
            if stub is None or any(a.type == a.GRAPH for a in attributes.values()):
                raise
            del self.nodes[first:]
            raw = RawNode(self, operator, origin, inputs, attributes, names)
            with reporting_bugs("the stub"):
                return self.add(stub(raw, str(error)), origin)

    def _operand(self, proto: onnx.NodeProto, index: int) -> Value:
        value = self.lookup(proto.input[index])
        data = value.data
        if data is None or data.dtype is DType.INT64 or not (node := place_of(proto)):
            return value
        return Reading(value, data.read_by(Reader(node, index, self.call_places)))

    def _apply(
        self,
        operator: Operator,
        inputs: Sequence[Value | None],
        attributes: dict[str, onnx.AttributeProto],
        names: Sequence[str],
        origin: Origin,
    ) -> Sequence[Value | None]:
        if operator.schema is not None:
            check_operands(operator.schema, inputs)
        if not names:
            return []
        raw = RawNode(self, operator, origin, inputs, attributes, names)
        with reporting_bugs("the builder", operator.build):
            built = operator.build(raw)
            if unread := [a for a in attributes if a not in raw.read and a[:1] != "_"]:
                raise _unknown_attribute(unread[0], raw)
            if operator.refuses_surplus and any(inputs[raw.inputs_read :]):
                raise UnsupportedError(f"only {raw.inputs_read} inputs are supported")
            if isinstance(built, Node):
                return self.add(built, origin, raw.onnx_types)
            return [built] if isinstance(built, Value) else list(built)

    def add(
        self,
        node: Node,
        origin: Origin,
        onnx_types: Callable[[], list[Type]] | None = None,
    ) -> Sequence[Value]:
        """Fold `node`, or give it typed outputs and append it."""
        try:
            types = node.infer()
            if folded := node.fold():
                return [folded]
        except InvalidModelError:
            if not self.may_not_run:
                raise
            types = None if onnx_types else TensorType(node.inputs[0].dtype)
        if types is None:
            assert onnx_types is not None, f"{type(node).__name__} needs infer()"
            types = onnx_types()
        outputs = [
            Value(t) for t in (types if isinstance(types, Sequence) else [types])
        ]
        self.nodes.append(node.attach(origin, outputs))
        return outputs

    def call(
        self,
        op_type: str,
        inputs: Sequence[Value | None],
        attributes: dict[str, Any],
        count: int,
        origin: Origin,
    ) -> list[Value]:
        """Add a standard operator with `count` outputs, at the newest opset."""
        opset = min(NEWEST_OPSETS[""], defs.onnx_opset_version())
        protos = {
            name: _attribute(name, value)
            for name, value in attributes.items()
            if value is not None
        }
        operator = find_operator("", op_type, opset)
        if operator is None:
            raise _unsupported(op_type, opset)
        step = origin._replace(op_type=op_type)
        outputs = self._apply(
            operator, inputs, protos, [origin.name or "y"] * count, step
        )
        return [value for value in outputs if value is not None]

    # Subgraphs and functions

    def subgraph(
        self,
        proto: onnx.GraphProto,
        given: Sequence[Type | Value],
        origin: Origin,
        strict: bool,
    ) -> Graph:
        inputs = [item if isinstance(item, Value) else Value(item) for item in given]
        child = self._child(nodes=[], may_not_run=not strict)
        return Graph(inputs, child.nodes, child.inline(proto, inputs, origin))

    def inline(
        self, proto: onnx.GraphProto, inputs: Sequence[Value], origin: Origin
    ) -> list[Value]:
        child = self._child(body=proto, scope=origin.scope)
        child.define_initializers(proto)
        names = [info.name for info in proto.input]
        unbound = set(names[len(inputs) :]) - child.values.maps[0].keys()
        if unbound or len(names) < len(inputs):
            raise InvalidModelError(f"its subgraph must take {len(inputs)} inputs")
        for name, value in zip(names[: len(inputs)], inputs, strict=True):
            value.name = value.name or name
            child.values[name] = value
        child.build_nodes(proto.node)
        return [child.lookup(info.name) for info in proto.output]

    def fault_ahead(self, types: Sequence[Type]) -> OnnxImportError | None:
        """Why the next nodes could not run if the one in hand gave these types."""
        if self.is_trial:
            return None
        trial = self._child(nodes=[], calls=Counter(), may_not_run=False, is_trial=True)
        own, *following = self.protos[self.position : self.position + LOOKAHEAD]
        trial.values.update((n, Value(t, n)) for n, t in zip(own.output, types))
        try:
            trial.build_nodes(following)
        except InvalidModelError as error:
            return error
        except (UnsupportedError, LimitError):
            pass
        return None

    def expand(self, raw: RawNode) -> list[Value | None]:
        function, attributes = schema_function(raw)
        return self._call_function(function, raw.inputs, attributes, raw.origin)

    def _call_function(
        self,
        function: onnx.FunctionProto,
        inputs: Sequence[Value | None],
        attributes: dict[str, onnx.AttributeProto],
        origin: Origin,
    ) -> list[Value | None]:
        if len(inputs) > len(function.input):
            raise InvalidModelError(f"it cannot have {len(inputs)} inputs")
        given = {name: value for name, value in zip(function.input, inputs) if value}
        self.calls[origin.scope, function.name] += 1
        name = f"{function.name}_{self.calls[origin.scope, function.name]}"
        scope = (*origin.scope, Frame(name, function.name, is_function=True))
        child = self._child(
            body=function,
            values=ChainMap(given),
            omitted=frozenset(function.input) - given.keys(),
            arguments={a.name: a for a in function.attribute_proto} | attributes,
            opsets=self.opsets | opset_versions(function),
            scope=scope,
            function_scope=scope,
        )
        first = len(self.nodes)
        child.build_nodes(function.node)
        outputs = [child.values.get(name) for name in function.output]
        # Names inside a function mean nothing outside; the caller names the results.
        for node in self.nodes[first:]:
            for value in node.outputs:
                if value in outputs:
                    value.name = ""
        return outputs
