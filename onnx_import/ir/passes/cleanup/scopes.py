"""Put the attention that onnxruntime's optimizer fused back into its module."""

from __future__ import annotations

import re

from onnx_import.ir.core.graph import Graph, Node
from onnx_import.ir.core.origin import Scope
from onnx_import.ir.nodes.attention import ExplicitAttention
from onnx_import.ir.nodes.fused import DotProductAttention

_ATTENTION = re.compile("attn|attention", re.IGNORECASE)


def restore_scopes(graph: Graph) -> None:
    """A fused node has no scope, but the projection after it has kept its own."""
    steps: dict[str, list[Node]] = {}  # what each ONNX node was taken apart into
    for node in graph.walk():
        if not node.origin.scope:
            steps.setdefault(node.origin.name, []).append(node)
    kinds = DotProductAttention | ExplicitAttention
    attentions = [p for p in steps.values() if any(isinstance(n, kinds) for n in p)]
    readers = graph.readers() if attentions else {}
    for parts in attentions:
        following = (r for part in parts for r in readers.get(part.output, ()) if r)
        scopes = (_attention_module(reader.origin.scope) for reader in following)
        scope = next(filter(None, scopes), ())
        for part in parts:
            part.attach(part.origin._replace(scope=scope), part.outputs)


def _attention_module(scope: Scope) -> Scope:
    """The module around the output projection that runs in `scope`."""
    while scope and not _ATTENTION.search(scope[-1].name):
        scope = scope[:-1]
    return scope
