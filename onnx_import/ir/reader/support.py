"""Find all operators of a model that no builder reads, and say how to go on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import onnx

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.origin import quoted
from onnx_import.ir.load import ModelFile
from onnx_import.ir.reader.declined import declined_because
from onnx_import.ir.reader.registry import NEWEST_OPSETS, find_extended


@dataclass
class UnsupportedOperator:
    domain: str
    op_type: str
    opset: int
    example: str  # a node's name, or its first output's
    count: int = 0

    def __str__(self) -> str:
        nodes = "1 node," if self.count == 1 else f"{self.count} nodes, such as"
        where = f"domain {self.domain or 'ai.onnx'}, opset {self.opset}"
        line = f"{self.op_type} ({where}): {nodes} {quoted(self.example)}"
        if self.opset > (newest := NEWEST_OPSETS.get(self.domain, self.opset)):
            line += f"; the newest known opset is {newest}"
        if reason := declined_because(self.domain, self.op_type):
            line += f". {reason}"
        return line if line.isprintable() else repr(line)


def opset_versions(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {entry.domain: entry.version for entry in owner.opset_import}


def unsupported_operators(file: ModelFile) -> list[UnsupportedOperator]:
    """Subgraphs and the local functions that are called are included."""
    model = file.proto
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}
    visited = set()
    found: dict[tuple[str, str, int], UnsupportedOperator] = {}
    pending: list[tuple[Iterable[onnx.NodeProto], dict[str, int]]]
    pending = [(model.graph.node, opset_versions(model))]
    while pending:
        nodes, opsets = pending.pop()
        for node in nodes:
            pending += [(a.g.node, opsets) for a in node.attribute if a.type == a.GRAPH]
            operator = (node.domain, node.op_type, opsets.get(node.domain, 1))
            if functions and (call := (*operator[:2], node.overload)) in functions:
                if call not in visited:
                    visited.add(call)
                    body = functions[call]
                    pending.append((body.node, opsets | opset_versions(body)))
            elif find_extended(file.extensions, *operator) is None:
                example = node.name or next(iter(node.output), "")
                entry = UnsupportedOperator(*operator, example)
                found.setdefault(operator, entry).count += 1
    return [found[operator] for operator in sorted(found)]


def check_supported(file: ModelFile) -> None:
    if missing := unsupported_operators(file):
        lines = "".join(f"\n  {operator}" for operator in missing)
        refusal = UnsupportedError(f"the model uses unsupported operators:{lines}")
        raise with_remedies(refusal, file)


def with_remedies(error: UnsupportedError, file: ModelFile) -> UnsupportedError:
    """The same refusal, with the ways on that need nothing but the file."""
    stub = "" if file.extensions.stub else "fill it in by hand with --stub-unknown, "
    helpful = UnsupportedError(
        f"{error}\nTo get past such a node, {stub}translate it with --plugin, "
        "or cut it off with --cut-output or --cut-input."
    )
    helpful.op_type = error.op_type
    return helpful
