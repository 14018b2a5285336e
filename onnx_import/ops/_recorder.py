"""Recording calls as ONNX nodes. The converter's builders type each one as it comes."""

from __future__ import annotations

import contextlib
import copy
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from onnx_import.codegen.python.namespace import Namespace, snake_case
from onnx_import.errors import InternalError, OnnxImportError, OperatorError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.types import TensorType, Type
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import needed_nodes
from onnx_import.ir.load.side_files import SideFiles
from onnx_import.ir.nodes.shared.type_joins import without_symbols
from onnx_import.ir.reader.build import GraphBuilder
from onnx_import.ir.reader.infer import write_type
from onnx_import.ops import _schemas as schemas
from onnx_import.ops._symbolic import Scope, Symbolic

TENSORS = (Symbolic, torch.Tensor, np.ndarray, np.generic)
LOCAL = "local"  # the domain of local functions
_NODE_NAMES = re.compile(r"^\w+ node '\w*': |'[\w.]*' \((.*?)\)")
active: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def holds_tensors(operand: Any) -> bool:
    """Whether it is a list with a tensor in it. numpy's scalars count as numbers."""
    return isinstance(operand, list | tuple) and any(
        isinstance(item, TENSORS[:-1]) for item in operand
    )


def joined(sizes: Sequence[Any], call: Callable[..., Any]) -> Any:
    """One vector from a list of numbers and tensors. `call` applies an operator."""
    if any(isinstance(x, TENSORS) and x.ndim and x.shape != (1,) for x in sizes):
        raise OperatorError(
            "a list in the place of a tensor holds single numbers; "
            "pass whole tensors as separate arguments"
        )
    items = [
        call("Reshape", (x, [1]), {}) if isinstance(x, TENSORS) else [x] for x in sizes
    ]
    return call("Concat", items, {"axis": 0})


def failure(op_type: str, inputs: Sequence[Any], reason: object) -> OperatorError:
    operands = ", ".join(
        f"{schemas.formal(op_type, index).name}: {_described(operand)}"
        for index, operand in enumerate(inputs)
        if operand is not None
    )
    return OperatorError(f"{op_type}({operands}): {reason}")


def _described(operand: Any) -> str:
    if isinstance(operand, Symbolic):
        return str(operand.value.type)
    if isinstance(operand, TENSORS):
        return f"{str(operand.dtype).removeprefix('torch.')} {list(operand.shape)}"
    if isinstance(operand, list | tuple):
        shown = ", ".join(map(_described, operand[:8]))
        return f"[{shown}, ...]" if len(operand) > 8 else f"[{shown}]"
    return repr(operand)


class Recorder:
    def __init__(self, weight_names: Mapping[int, str] | None = None) -> None:
        builder = GraphBuilder(ModelFile(onnx.ModelProto(), None, SideFiles(None)))
        builder.opsets = schemas.NEWEST
        self.scopes = [Scope(builder)]
        self.names = Namespace()
        self.functions = builder.functions
        self._opsets = {"": schemas.OLDEST[""]}
        self._weight_names = weight_names or {}  # by the tensor's id
        self._captured: dict[object, tuple[Any, Symbolic]] = {}
        self._initializers: list[onnx.TensorProto] = []
        self._numbers = itertools.count(1)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        token = active.set(self)
        try:
            yield
        finally:
            active.reset(token)

    @contextlib.contextmanager
    def nested(self) -> Iterator[None]:
        builder = copy.copy(self.scopes[-1].builder)
        builder.values, builder.nodes = builder.values.new_child(), []
        self.scopes.append(Scope(builder))
        try:
            yield
        finally:
            self.scopes.pop()

    def fresh(self, stem: str) -> str:
        return self.names.claim(f"{snake_case(stem)}_{next(self._numbers)}")

    def input(self, type: Type, name: str = "") -> Symbolic:
        scope, name = (
            self.scopes[-1],
            self.names.claim(name) if name else self.fresh("x"),
        )
        scope.builder.values[name] = Value(type, name)
        scope.inputs.append(Symbolic(name, self, scope))
        return scope.inputs[-1]

    # Operands

    def operands(self, op_type: str, inputs: Sequence[Any]) -> list[Any]:
        """Each input as a Symbolic, or None. Python values take their neighbours' type."""
        lifted = [self._tensor(op_type, i, operand) for i, operand in enumerate(inputs)]
        typed = [
            x
            if not isinstance(x, Symbolic)
            else x.value.dtype
            if isinstance(x.value.type, TensorType)
            else None
            for x in lifted
        ]
        for index, operand in enumerate(lifted):
            if operand is None or isinstance(operand, Symbolic):
                continue
            if (
                isinstance(operand, list)
                and not operand
                and schemas.takes_sequence(op_type, index)
            ):
                dtype = next((t for t in typed if isinstance(t, DType)), DType.FLOAT32)
                (lifted[index],) = self.add("SequenceEmpty", (), {"dtype": dtype})
            else:
                dtype = schemas.literal_dtype(op_type, index, typed)
                value = schemas.literal_array(
                    operand, dtype, schemas.formal(op_type, index).name
                )
                (lifted[index],) = self.add("Constant", (), {"value": value})
        return lifted

    def lift(self, operand: Any) -> Symbolic:
        return self.operands("Identity", [operand])[0]

    def _tensor(self, op_type: str, index: int, operand: Any) -> Any:
        if isinstance(operand, Symbolic):
            if operand.scope not in self.scopes:
                raise OperatorError(
                    f"{operand!r} belongs to a body or trace that has ended"
                )
        elif isinstance(operand, TENSORS):
            return self._capture(operand, schemas.formal(op_type, index).name)
        elif holds_tensors(operand):
            if schemas.takes_sequence(op_type, index):
                return self.add("SequenceConstruct", operand, {})[0]
            return joined(operand, lambda *call: self.add(*call)[0])
        return operand

    def _capture(self, tensor: Any, use: str) -> Symbolic:
        """A tensor is one initializer, unless it was changed in place between its uses."""
        array = schemas.array_of(tensor).copy()
        key = (id(tensor), array.shape, hash(array.tobytes()))
        if key not in self._captured:
            known, root = self._weight_names.get(id(tensor)), self.scopes[0]
            name = self.names.claim(known) if known else self.fresh(use)
            self._initializers.append(numpy_helper.from_array(array, name))
            root.builder.values[name] = Value.of(TensorData.of(array), name)
            # Holding the tensor keeps its id from being used again.
            self._captured[key] = tensor, Symbolic(name, self, root)
        return self._captured[key][1]

    # Nodes

    def add(
        self,
        op_type: str,
        inputs: Sequence[Any],
        attributes: Mapping[str, Any],
        count: int = 1,
    ) -> list[Symbolic]:
        """Record an operator with `count` outputs, or say what is wrong with the call."""
        domain, given = schemas.schema_of(op_type).domain, list(inputs)
        while given and given[-1] is None:
            given.pop()
        try:
            operands = self.operands(op_type, given)
            node = self.node(op_type, domain, operands, count)
            node.attribute.extend(
                schemas.attribute(op_type, *a) for a in attributes.items()
            )
            outputs = self.append(node)
            if not any(
                a.HasField("g") for a in node.attribute
            ):  # bodies are checked already
                values = [None if x is None else x.value for x in operands]
                start = self._opsets.get(domain, schemas.OLDEST[domain])
                self._opsets[domain] = schemas.lowest_opset(node, values, start)
        except InternalError:
            raise
        except (OnnxImportError, TypeError, ValueError) as error:
            # The caller knows the operands by their place, and not by the node's names.
            reason = str(error).partition(" (operands: ")[0]
            raise failure(op_type, given, _NODE_NAMES.sub(r"\1", reason)) from None
        return outputs

    def node(
        self, op_type: str, domain: str, inputs: Sequence[Symbolic | None], count: int
    ) -> onnx.NodeProto:
        outputs = [self.fresh(op_type) for _ in range(count)]
        names = ["" if x is None else x.name for x in inputs]
        return helper.make_node(
            op_type, names, outputs, "".join(outputs[:1]), domain=domain
        )

    def append(self, node: onnx.NodeProto) -> list[Symbolic]:
        scope = self.scopes[-1]
        scope.builder.build_nodes([node])
        scope.nodes.append(node)
        return [Symbolic(name, self, scope) for name in node.output]

    # Graphs

    def graph(self, name: str, results: Sequence[Any]) -> onnx.GraphProto:
        """The innermost scope, with only the nodes that the results need."""
        scope, outputs = self.scopes[-1], dict[str, Symbolic]()
        for result in map(self.lift, results):
            is_new = result.name not in outputs
            if not (is_new and any(result.name in node.output for node in scope.nodes)):
                (result,) = self.add("Identity", [result], {})
            outputs[result.name] = result
        nodes, needed = needed_nodes(onnx.GraphProto(node=scope.nodes), outputs)
        is_main = scope is self.scopes[0]
        return helper.make_graph(
            nodes,
            name,
            [_declaration(x, is_main) for x in scope.inputs],
            [_declaration(x, is_main) for x in outputs.values()],
            [
                tensor
                for tensor in self._initializers
                if is_main and tensor.name in needed
            ],
        )

    def model(self, name: str, results: Sequence[Any]) -> onnx.ModelProto:
        graph = self.graph(name, results)
        opsets = [helper.make_opsetid(*entry) for entry in self._opsets.items()]
        ir_version = helper.find_min_ir_version_for(opsets)
        if self.functions:
            opsets.append(helper.make_opsetid(LOCAL, 1))
        for function in self.functions.values():
            function.opset_import.extend(opsets)
        return helper.make_model(
            graph,
            ir_version=ir_version,
            opset_imports=opsets,
            functions=self.functions.values(),
            producer_name="onnx-import",
        )


def _declaration(symbolic: Symbolic, with_names: bool) -> onnx.ValueInfoProto:
    """Of the sizes that are not fixed, only those that the caller named get a name."""
    value = symbolic.value
    type = write_type(without_symbols(value.type))
    for axis, size in value.dynamic_sizes() if with_names and value.shape else ():
        if name := getattr(size.atom, "name", ""):
            type.tensor_type.shape.dim[axis or 0].dim_param = name
    return helper.make_value_info(symbolic.name, type)
