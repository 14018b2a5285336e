# Nodes: ArgExtremum Pick TreeEnsemble
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    label: int64 [N]
    y: float32 [N, 3]
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def descend(
    nodes: Tensor, columns: Tensor, feature: Tensor, threshold: Tensor, branches: Tensor
) -> Tensor:
    """One level down from `nodes`, which has a row for each tree."""
    node, rows = nodes.flatten(), torch.arange(nodes.shape[1], device=nodes.device)
    place = feature.index_select(0, node).view_as(nodes).mul_(nodes.shape[1]).add_(rows)
    value = columns.index_select(0, place.flatten())
    # With 16 bits torch.compile does not vectorize the lookups, which would slow them.
    way = (value <= threshold.index_select(0, node)).short()
    if branches.shape[1] == 3:  # the last is for NaN
        way = way.masked_fill(value.isnan(), 2)
    index = way.add(node, alpha=branches.shape[1])
    return branches.flatten().index_select(0, index).view_as(nodes)


DESCEND_UNFUSED = torch.compiler.nested_compile_region(descend, max_reuse_entries=4096)


class TreeEnsemble(nn.Module):
    """Decision trees that take all rows through all trees at once, a level at a time.

    Node i leads to `branches[i, 1]` if `x[feature[i]] <= threshold[i]`, else to
    `branches[i, 0]`; with `routes_nan`, a NaN goes to `branches[i, 2]`. The first
    nodes are the leaves, which lead to themselves and hold `values`.
    """

    def __init__(
        self,
        trees: int,
        nodes: int,
        leaves: int,
        targets: int,
        depth: int,
        aggregate: str = "sum",
        routes_nan: bool = False,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.depth, self.aggregate = depth, aggregate
        self.roots = nn.Buffer(torch.zeros(trees, dtype=torch.int32))
        self.feature = nn.Buffer(torch.zeros(nodes, dtype=torch.int64))
        self.threshold = nn.Buffer(torch.zeros(nodes, dtype=dtype))
        self.branches = nn.Buffer(torch.zeros(nodes, 2 + routes_nan, dtype=torch.int32))
        self.values = nn.Parameter(torch.zeros(leaves, targets, dtype=dtype))

    def find_leaves(self, x: Tensor) -> Tensor:
        # Tree by tree, which keeps one tree at a time in the CPU's cache.
        node, columns = self.roots[:, None].repeat(1, x.shape[0]), x.T.flatten()
        # Left to itself, torch.compile fuses all levels into one slow chain of lookups.
        step = descend if torch.compiler.is_exporting() else DESCEND_UNFUSED
        for _ in range(self.depth):
            node = step(node, columns, self.feature, self.threshold, self.branches)
        return node.T.contiguous()

    def forward(self, x: Tensor) -> Tensor:
        leaves = self.find_leaves(x)
        if self.aggregate in ("sum", "mean"):
            return F.embedding_bag(leaves, self.values, mode=self.aggregate)
        values = self.values[leaves]
        best = values.amin(1) if self.aggregate == "min" else values.amax(1)
        return best.masked_fill(best.isinf(), 0)  # no leaf had a value for the target


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    label: Tensor
    y: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trees = TreeEnsemble(
            trees=3, nodes=25, leaves=12, targets=3, depth=4, routes_nan=True
        )
        self.table = nn.Buffer(torch.tensor([3, 5, 9]))

    def forward(self, x: Tensor) -> ModelOutput:
        x = self.trees(x)
        label = self.table[x.argmax(dim=1)]
        return exportable(ModelOutput(label, x))
