"""Find all operators of a model that no builder reads."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import onnx

from onnx_import.errors import UnsupportedError
from onnx_import.ir.load import ModelFile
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
        line = f"{self.op_type} ({where}): {nodes} {self.example!r}"
        if self.opset > (newest := NEWEST_OPSETS.get(self.domain, self.opset)):
            line += f"; the newest known opset is {newest}"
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
        raise UnsupportedError(
            f"the model uses unsupported operators:{lines}\n"
            "Register them with --plugin, fill them in by hand with --stub-unknown, "
            "or cut the graph before them."
        )
