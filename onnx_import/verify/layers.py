"""A model's weighted layers, and gates that switch them off in the oracle."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.load import protos
from onnx_import.ir.load.protos import inner_graphs, reads

_LAYERS = re.compile(
    r"\w*(Conv(Transpose|Integer)?|MatMul\w*|Gemm|LSTM|GRU|RNN|MoE)"
    r"|Einsum|Q?Attention|EmbedLayerNormalization|GatherBlockQuantized"
)
_WITH_BIAS = ("Conv", "ConvTranspose", "Gemm")
# Operators that give 8-bit integers -> the position of the input that stands for zero.
_ZERO_POINTS = {"QLinearConv": 7, "QLinearMatMul": 7, "QGemm": 8}
_LEAST_WEIGHTS = 4


@dataclass(frozen=True)
class Gate:
    """While its flag is true, it turns a node's outputs or first input to zeros."""

    graph: int  # in `protos.all_graphs`
    node: int
    is_at_input: bool = False

    @property
    def flag(self) -> str:
        return f"onnx_import.gate.{self.graph}.{self.node}.{self.is_at_input:d}"


class Weight(NamedTuple):
    size: int = 0
    name: str = ""  # as it is stored


@dataclass(frozen=True)
class Layer:
    name: str
    operator: str
    weight: Weight  # its largest
    gates: tuple[Gate, ...]  # one leaves the bias alone, and another removes it too

    @property
    def is_in_subgraph(self) -> bool:
        return self.gates[0].graph > 0


def weighted_layers(model: ModelProto) -> list[Layer]:
    """Those whose values lead to an output, largest first."""
    weights, constants = _weights(model), protos.constants(model)
    live = {name for node in _live_nodes(model.graph) for name in node.output if name}
    layers = []
    for number, graph in enumerate(protos.all_graphs(model)):
        bias_adds = {
            value: index
            for index, node in enumerate(graph.node)
            if node.op_type == "Add" and any(name in weights for name in node.input)
            for value in node.input
        }
        for index, node in enumerate(graph.node):
            weight = max([Weight(), *(weights[n] for n in node.input if n in weights)])
            is_layer = _LAYERS.fullmatch(node.op_type) or (
                node.op_type == "Gather"
                and _is_embedding(constants.get(node.input[0]))
                and node.input[1] not in weights
            )
            if (
                not is_layer
                or weight.size < _LEAST_WEIGHTS
                or live.isdisjoint(node.output)
            ):
                continue
            gates = [Gate(number, index)]
            if node.op_type in _WITH_BIAS and any(node.input[2:]):
                gates.append(Gate(number, index, is_at_input=True))
            elif node.op_type == "MatMul" and node.output[0] in bias_adds:
                gates.append(Gate(number, bias_adds[node.output[0]]))
            name = node.name or next(filter(None, node.output))
            layers.append(Layer(name, node.op_type, weight, tuple(gates)))
    return sorted(layers, key=lambda layer: -layer.weight.size)


def _is_embedding(table: TensorProto | None) -> bool:
    if table is None:
        return False
    return len(table.dims) == 2 and DType(table.data_type).is_trainable


def _weights(model: ModelProto) -> dict[str, Weight]:
    """For each value that no input affects, its largest stored source."""
    weights = {
        name: Weight(math.prod(tensor.dims), name)
        for name, tensor in protos.constants(model).items()
    }
    for node in protos.all_nodes(model):
        sources = reads(node)
        if sources <= weights.keys() and weights.keys().isdisjoint(node.output):
            largest = max((weights[name] for name in sources), default=Weight())
            weights.update(dict.fromkeys(filter(None, node.output), largest))
    return weights


def _live_nodes(graph: GraphProto) -> Iterator[NodeProto]:
    needed = {value.name for value in graph.output}
    for node in reversed(graph.node):
        if needed.intersection(node.output) and node.op_type not in ("Shape", "Size"):
            needed |= reads(node)
            yield node
            for inner in inner_graphs(node):
                yield from _live_nodes(inner)


def one_of_each_kind_first(layers: Sequence[Layer]) -> list[Layer]:
    """A block that is repeated must not crowd out a head or a branch."""
    seen: collections.Counter[object] = collections.Counter()

    def repeats(layer: Layer) -> int:
        kind = (layer.gates[0].graph, layer.operator, layer.weight.size)
        seen[kind] += 1
        return seen[kind]

    return sorted(layers, key=repeats)


def add_gates(model: ModelProto, gates: Sequence[Gate]) -> None:
    graphs = protos.all_graphs(model)
    # Last first, so that an insertion moves no node that is still to come.
    for gate in sorted(gates, key=lambda gate: (-gate.node, gate.is_at_input)):
        flag = helper.make_tensor_value_info(gate.flag, TensorProto.BOOL, [])
        model.graph.input.append(flag)
        nodes = graphs[gate.graph].node
        node = nodes[gate.node]
        if gate.is_at_input:
            source, node.input[0] = node.input[0], f"{gate.flag}.value"
            nodes.insert(gate.node, _switch(gate.flag, source, node.input[0]))
            continue
        position = _ZERO_POINTS.get(node.op_type, len(node.input))
        zero_point = node.input[position] if position < len(node.input) else ""
        for index, result in enumerate(list(node.output)):
            if result:
                source = node.output[index] = f"{gate.flag}.value{index}"
                switch = _switch(gate.flag, source, result, zero_point)
                nodes.insert(gate.node + 1, switch)


def _switch(flag: str, source: str, result: str, zero_point: str = "") -> NodeProto:
    """An If needs to know neither the type of the value nor the opset."""
    off, on, shape = (f"{flag}.{result}.{part}" for part in ("off", "on", "shape"))

    def branch(name: str, *nodes: NodeProto) -> GraphProto:
        output = helper.make_empty_tensor_value_info(name)
        return helper.make_graph(nodes, name, [], [output])

    zeros = [helper.make_node("Sub", [source, source], [off])]
    if zero_point:
        zeros = [
            helper.make_node("Shape", [source], [shape]),
            helper.make_node("Expand", [zero_point, shape], [off]),
        ]
    return helper.make_node(
        "If",
        [flag],
        [result],
        then_branch=branch(off, *zeros),
        else_branch=branch(on, helper.make_node("Identity", [source], [on])),
    )
