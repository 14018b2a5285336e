"""Parts of the messages that say why a size cannot be changed, and what can be done."""

from __future__ import annotations

from collections.abc import Sequence

from onnx import NodeProto

from onnx_import.ir.load.structure import describe_node


def describe_path(path: Sequence[NodeProto]) -> str:
    """A node, followed by the nodes that it lies in."""
    node, *outer = map(describe_node, path)
    return f"{node}, inside {outer[-1]}," if outer else node


def cutting_before(operand: str = "") -> str:
    flag = f"--cut-output {operand!r}" if operand else "--cut-output"
    return f"end the graph before this node with {flag}, and write the rest in PyTorch"
