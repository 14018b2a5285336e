"""What a run of statements is, going by the nodes that they compute."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.python.statements import Statement
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.attention import ExplicitAttention
from onnx_import.ir.nodes.conv import Conv
from onnx_import.ir.nodes.fused import DotProductAttention
from onnx_import.ir.nodes.pooling import GlobalAveragePool


def is_residual_sum(statement: Statement) -> bool:
    """Whether it adds two computed tensors."""
    node = statement.node
    is_sum = isinstance(node, Binary) and node.op == "Add"
    return is_sum and len(set(statement.read())) == 2


def block_role(statements: Sequence[Statement]) -> str:
    """The class name for a block that the file does not name."""
    nodes = [statement.node for statement in statements]
    if any(isinstance(node, ExplicitAttention | DotProductAttention) for node in nodes):
        return "TransformerBlock"
    if any(map(is_residual_sum, statements)):
        return "ResidualBlock"
    if any(isinstance(node, GlobalAveragePool) for node in nodes):
        is_gated = isinstance(nodes[-1], Binary) and nodes[-1].op == "Mul"
        return "SqueezeExcite" if is_gated else "Block"
    return "ConvBlock" if any(isinstance(node, Conv) for node in nodes) else "Block"
