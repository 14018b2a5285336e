"""Give a table that is tied to a head one holder, as its author would."""

from __future__ import annotations

from onnx_import.codegen.lower.nodes import HeadRows
from onnx_import.ir.analysis.ties import tied_heads
from onnx_import.ir.core.graph import Graph, MainGraph, Node, Value
from onnx_import.ir.core.origin import common_scope
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.reshape import Transpose
from onnx_import.ir.nodes.slicing import Gather


def read_rows_from_heads(graph: Graph) -> None:
    """A packed head holds the table. Its lookup moves to where the head is in reach."""
    for lookup, head in tied_heads(graph).items():
        if lookup in graph.nodes:
            scope = common_scope(lookup.origin.scope, head.origin.scope)
            tensors = {
                name: own._replace(data=own.data.tied_to(getattr(lookup, name).data))
                for name in ("codes", "scale", "zero_point")
                if (own := getattr(head, name))
            }
            rows = HeadRows(head=head.replace(**tensors), indices=lookup.indices)
            rows.attach(lookup.origin._replace(scope=scope), lookup.outputs)
            graph.nodes[graph.nodes.index(lookup)] = rows


def store_tables_by_row(graph: Graph) -> None:
    """onnxruntime-genai stores the head's matrix, and transposes it for each lookup."""
    if not isinstance(graph, MainGraph) or graph.producer == "pytorch":
        return  # whose weights keep the shapes of their checkpoint
    turns = [n for n in graph.nodes if isinstance(n, Transpose) and n.x.data]
    readers = graph.readers() if turns else {}
    changed: dict[Node, Node] = {}
    for turn in turns:
        matrix, lookups = turn.x, readers.get(turn.output, [])
        heads = [node for node in readers[matrix] if node is not turn]
        if turn.perm != (1, 0) or len(lookups) != 1 or len(heads) != 1:
            continue
        (lookup,), (head,) = lookups, heads
        if not (isinstance(lookup, Gather) and isinstance(head, Linear)):
            continue
        if head.transposed or head.weight != matrix or lookup.x is not turn.output:
            continue
        assert matrix.data and head.weight.data
        rows = matrix.data.tied_to(head.weight.data).transpose()
        table = Value.of(rows, role=matrix.role)
        changed[lookup] = lookup.replace(x=table)
        changed[head] = head.replace(weight=table, transposed=True)
    graph.nodes = [
        changed[node].attach(node.origin, node.outputs) if node in changed else node
        for node in graph.nodes
    ]
