"""Turn tokens into an image so that PyTorch sees that it is channels-last.

`x.transpose(1, 2).unflatten(2, size)` moves no memory, but gives a batch of one a stride
that hides the layout, and a convolution then copies the image. Splitting first does not.
"""

from __future__ import annotations

from onnx_import.ir.core.graph import Graph, Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.reshape import Reshape, Transpose
from onnx_import.ir.passes.cleanup.views import target_of


def split_before_transposing(graph: Graph, images: set[Value]) -> None:
    readers = graph.readers()
    changes: dict[Node, list[Node]] = {}
    for image in images:
        split = image.producer
        if isinstance(split, Reshape) and len(readers[split.x]) == 1:
            swap = split.x.producer
            if isinstance(swap, Transpose) and (steps := _reordered(swap, split)):
                changes |= {swap: [], split: steps}
    graph.nodes = [step for node in graph.nodes for step in changes.get(node, [node])]


def _reordered(swap: Transpose, split: Reshape) -> list[Node]:
    target, before, after = target_of(split), split.x.shape, split.output.shape
    if swap.perm != (0, 2, 1) or swap.origin.scope != split.origin.scope:
        return []
    if not (target and before and after) or before[:2] != after[:2]:
        return []
    order = (0, 2, 3, 1)
    grid = Value(TensorType(split.x.dtype, tuple(after[axis] for axis in order)))
    shape = constant([target[axis] for axis in order])
    first = split.replace(x=swap.x, shape=shape, zero_copies=False)
    return [
        first.attach(split.origin, [grid]),
        Transpose(x=grid, perm=(0, 3, 1, 2)).attach(swap.origin, split.outputs),
    ]
