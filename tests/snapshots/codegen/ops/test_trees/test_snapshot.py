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
        self.depth, self.aggregate, self.routes_nan = depth, aggregate, routes_nan
        self.roots = nn.Buffer(torch.zeros(trees, dtype=torch.int32))
        self.feature = nn.Buffer(torch.zeros(nodes, dtype=torch.int64))
        self.threshold = nn.Buffer(torch.zeros(nodes, dtype=dtype))
        self.branches = nn.Buffer(torch.zeros(nodes, 2 + routes_nan, dtype=torch.int32))
        self.values = nn.Parameter(torch.zeros(leaves, targets, dtype=dtype))

    def descend(self, node: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
        feature = self.feature.index_select(0, node).view(self.roots.shape[0], -1)
        place = feature.mul_(rows.shape[0]).add_(rows).flatten()
        value = columns.index_select(0, place)
        way = (value <= self.threshold.index_select(0, node)).int()
        if self.routes_nan:
            way = way.masked_fill(value.isnan(), 2)
        index = way.add(node, alpha=self.branches.shape[1])
        return self.branches.flatten().index_select(0, index)

    # Left to itself, torch.compile fuses all levels into one slow chain of lookups.
    # Each ensemble of a model takes an entry, and the default allows only eight.
    descend_unfused = torch.compiler.nested_compile_region(
        descend, max_reuse_entries=4096
    )

    def find_leaves(self, x: Tensor) -> Tensor:
        # Tree by tree, which keeps one tree at a time in the CPU's cache.
        shape, columns = (self.roots.shape[0], x.shape[0]), x.T.flatten()
        node = self.roots[:, None].expand(shape).flatten()
        rows = torch.arange(x.shape[0], device=x.device)
        is_exported = torch.compiler.is_exporting()  # an export would keep the region
        descend = self.descend if is_exported else self.descend_unfused
        for _ in range(self.depth):
            node = descend(node, columns, rows)
        return node.view(shape).T.contiguous()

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
