"""A packed table that is tied to a head has one layer, and that is the head."""

from __future__ import annotations

from onnx_import.ir.analysis.ties import tied_head
from onnx_import.ir.core.graph import Graph
from onnx_import.ir.core.origin import common_scope
from onnx_import.ir.nodes.packed import PackedEmbedding


def look_up_beside_heads(graph: Graph) -> None:
    """Move each such lookup to the module that can reach the head."""
    lookups = [node for node in graph.walk() if isinstance(node, PackedEmbedding)]
    readers = graph.readers() if lookups else {}
    for node in lookups:
        if head := tied_head(node, readers):
            scope = common_scope(node.origin.scope, head.origin.scope)
            node.attach(node.origin._replace(scope=scope), node.outputs)
