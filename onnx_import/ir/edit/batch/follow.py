"""Freeing a batch size, with proof that each sample gets the result it had before.

The batch is followed from node to node. Every other value keeps the contents that it has
in the original model, so constants and size arithmetic stay valid. A node without a rule
for the axis that holds the batch is refused.
"""

from __future__ import annotations

from collections.abc import Mapping

from onnx import NodeProto

from onnx_import.errors import UnsupportedError
from onnx_import.ir.edit.batch.rules import RULES
from onnx_import.ir.edit.batch.step import Position, Step, Unprovable
from onnx_import.ir.edit.values import infer_values
from onnx_import.ir.load import ModelFile, protos
from onnx_import.ir.load.structure import describe_node, normalise
from onnx_import.ir.reader.support import opset_versions


def free_batch(
    file: ModelFile, input_axes: Mapping[str, int], count: int, *, freeze_shapes: bool
) -> dict[str, int]:
    """Rewrite nodes made for `count` samples. Returns each output's batch axis.

    With `freeze_shapes`, Shape goes on giving the old size; otherwise it is refused.
    """
    graph, values = file.proto.graph, infer_values(file)
    fresh = protos.FreshNames(graph)
    local = {(function.domain, function.name) for function in file.proto.functions}
    rules = {key: rule for key, rule in RULES.items() if key not in local}
    opset = opset_versions(file.proto).get("", 1)
    positions = {name: Position(axis) for name, axis in input_axes.items()}
    # Values that are right inside the graph, but would surprise as outputs.
    unfit: dict[str, tuple[NodeProto, str]] = {}

    def refusal(node: NodeProto, reason: str) -> UnsupportedError:
        return UnsupportedError(
            f"The batch size of {next(iter(input_axes))!r} cannot be changed: "
            f"{describe_node(node)} {reason}. "
            "Export the model again with a dynamic batch, or cut it before this node."
        )

    outputs = [info.name for info in graph.output]
    nodes, _ = protos.needed_nodes(graph, outputs)
    protos.keep_nodes(graph, nodes)  # a dead node could fail on the new size
    for node in nodes:
        names, results = sorted(protos.reads(node)), list(filter(None, node.output))
        if not any(name in positions for name in names):
            if cause := next((unfit[name] for name in names if name in unfit), None):
                unfit.update(dict.fromkeys(results, cause))
            continue
        rule = rules.get((node.domain, node.op_type))
        reads_shape = node.op_type in ("Shape", "Size")
        if rule is None or (reads_shape and not freeze_shapes):
            raise refusal(node, "is not known to treat each sample on its own")
        original = NodeProto(op_type=node.op_type, name=node.name, output=node.output)
        step = Step(graph, node, opset, count, values, positions, fresh)
        try:
            found = dict(zip(original.output, rule(step)))
        except Unprovable as error:
            raise refusal(original, str(error)) from None
        for name in results:
            if name not in found:
                raise refusal(
                    original, f"gives {name!r}, which depends on the batch size"
                )
            if (position := found[name]) is None:
                unfit[name] = (original, "passes the batch size on to an output")
                continue
            positions[name] = position
            if values[name].dim(position.axis) != count:
                inherited = (unfit[n] for n in names if n in unfit and n in positions)
                own = (original, "merges the batch with another axis")
                unfit[name] = next(inherited, own)
    for name in filter(unfit.__contains__, outputs):
        raise refusal(*unfit[name])
    normalise(file.proto)  # puts the added nodes before their readers
    return {name: positions[name].axis for name in outputs if name in positions}
