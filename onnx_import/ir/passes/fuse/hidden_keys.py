"""Keys that a mask hides may hold anything, as the unused slots of a cache do.

A Where discards their scores. PyTorch adds its mask to them, and NaN survives a sum.
"""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.nodes.arithmetic import Where
from onnx_import.ir.nodes.conv import Conv
from onnx_import.ir.nodes.fused import DotProductAttention
from onnx_import.ir.nodes.integer import QuantizedLayer
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.packed import PackedLinear
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Transpose, Unsqueeze
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.cleanup.views import last_two_swapped
from onnx_import.ir.passes.fuse.masks import Mask
from onnx_import.ir.passes.rewrite import Rewriter

MAX_VISITED = 128


class _Sources(NamedTuple):
    projected: set[Value]  # what layers made it from
    is_given: bool  # a part of it may come from the caller, through no layer


def _sources(value: Value) -> _Sources:
    projected, is_given, seen, pending = set(), False, set[Value](), [value]
    while pending and len(seen) < MAX_VISITED:
        value = pending.pop()
        if value in seen or value.data or not value.dtype.is_float:
            continue
        seen.add(value)
        node = value.producer
        if isinstance(node, Linear | Conv | QuantizedLayer | PackedLinear):
            projected.add(node.x)
        elif node is None or node.subgraphs:
            is_given = True
        else:
            pending += node.inputs
    return _Sources(projected, is_given or bool(pending))


def with_hidden_keys_cleared(
    node: DotProductAttention, choices: list[Mask], rewriter: Rewriter
) -> DotProductAttention | None:
    """Set the keys to zero whose scores one of `choices` replaces for every query."""
    if not choices:
        return node
    key = _sources(node.key)
    if not key.is_given and key.projected <= _sources(node.value).projected:
        return node  # the value of such a key is NaN too, which spoils ONNX's result
    for mask in choices:
        # Only a cache that the model fills itself holds no NaN in a slot that is used.
        if mask.varies_by_query() and not key.projected:
            return None
        node = node.replace(key=_cleared(node.key, mask, rewriter))
    return node


def _cleared(key: Value, mask: Mask, rewriter: Rewriter) -> Value:
    flags, keeps, rank = mask.value, mask.keeps, mask.value.rank or 0
    if mask.varies_by_query():
        if not keeps:
            flags, keeps = rewriter.add(Unary(op="Not", x=flags)), True
        flags = rewriter.add(Reduce(op="Max", x=flags, axes=(-2,), keepdims=True))
    if rank < 2:
        flags = rewriter.add(Unsqueeze(x=flags, axes=constant([-1])))
    else:
        flags = rewriter.add(Transpose(x=flags, perm=last_two_swapped(rank)))
    zero = constant(0.0, key.dtype)
    a, b = (key, zero) if keeps else (zero, key)
    return rewriter.add(Where(condition=flags, a=a, b=b))
