"""Optimizer steps and gradients."""

from __future__ import annotations

import itertools

import onnx
from onnx import helper

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.shapes import broadcast_values
from onnx_import.ir.core.types import TensorType, Type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

TRAINING = "ai.onnx.preview.training"
# How many tensors of state each optimizer keeps for a weight, and its float attributes.
_OPTIMIZERS: dict[str, tuple[int, *tuple[str, ...]]] = {
    "Adagrad": (1, "norm_coefficient", "decay_factor", "epsilon"),
    "Adam": (
        2,
        "norm_coefficient",
        "alpha",
        "beta",
        "epsilon",
        "norm_coefficient_post",
    ),
    "Momentum": (1, "norm_coefficient", "alpha", "beta"),
}


class OptimizerStep(Node):
    """Gives one weight's new value, then its new state."""

    optimizer: str
    rate: Value
    step: Value
    tensors: tuple[Value, ...]  # the weight, its gradient and its state
    settings: tuple[tuple[str, float], ...]

    def infer(self) -> list[TensorType]:
        weight, gradient, *state = self.tensors
        sources = [self.tensors, *((weight, gradient, part) for part in state)]
        return [TensorType(weight.dtype, broadcast_values(*s)) for s in sources]


@builder(*_OPTIMIZERS, domain=TRAINING)
def optimizer(raw: RawNode) -> list[Value]:
    states, *names = _OPTIMIZERS[raw.op_type]
    settings = {name: raw.float(name) for name in names}
    if raw.op_type == "Momentum":
        settings["nesterov"] = raw.choice("mode", "standard", "nesterov") == "nesterov"
    operands = raw.variadic(2)
    count, rest = divmod(len(operands), 2 + states)
    if rest:
        raise InvalidModelError(f"it needs {2 + states} inputs for each weight")
    steps = (
        OptimizerStep(
            optimizer=raw.op_type,
            rate=raw.input(0),
            step=raw.input(1),
            tensors=operands[index::count],
            settings=tuple(settings.items()),
        )
        for index in range(count)
    )
    results = [raw.owner.add(step, raw.origin) for step in steps]
    return [value for group in zip(*results) for value in group]


class Gradient(Node):
    """The gradient of the sum of `function`'s output, at `point`."""

    point: tuple[Value, ...]
    function: Graph

    def infer(self) -> list[Type]:
        return [value.type for value in self.point]


@builder("Gradient", domain=TRAINING)
def gradient(raw: RawNode) -> Gradient:
    """Limits: it must be in the main graph, after the nodes that it differentiates."""
    xs, zs, y = raw.strings("xs"), raw.strings("zs", ()), raw.string("y")
    operands = raw.variadic()
    if len(operands) != len(xs) + len(zs):
        raise InvalidModelError("it needs an input for each name in xs and zs")
    point = operands[: len(xs)]
    if not all(value.dtype.is_trainable for value in point):
        raise UnsupportedError("only floats have gradients")
    inputs = [onnx.ValueInfoProto(name=name) for name in (*xs, *zs)]
    nodes = _ancestors(raw, y, {*xs, *zs})
    proto = helper.make_graph(nodes, y, inputs, [onnx.ValueInfoProto(name=y)])
    given = [*(value.type for value in point), *operands[len(xs) :]]
    function = raw.owner.subgraph(proto, given, raw.origin, True)
    del function.inputs[len(xs) :]
    return Gradient(point=point, function=function)


def _ancestors(raw: RawNode, result: str, given: set[str]) -> list[onnx.NodeProto]:
    """The nodes before `raw` that lead from the `given` values to `result`."""
    nodes = raw.owner.file.proto.graph.node
    own = list(raw.output_names)
    earlier = list(itertools.takewhile(lambda node: node.output != own, nodes))
    if len(earlier) == len(nodes):
        raise UnsupportedError("it is supported in the main graph only")
    needed, kept = {result} - given, []
    for node in reversed(earlier):
        if needed.intersection(node.output):
            needed |= _names_read(node) - given
            kept.append(copy := onnx.NodeProto())
            copy.CopyFrom(node)
            copy.output[:] = ["" if name in given else name for name in node.output]
    return kept[::-1]


def _names_read(node: onnx.NodeProto) -> set[str]:
    names = set(node.input)
    for attribute in node.attribute:
        names.update(info.name for info in attribute.g.output)
        names.update(*map(_names_read, attribute.g.node))
    return names - {""}
