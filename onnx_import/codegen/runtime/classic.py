"""Classic machine learning: trees, support vector machines and encoders."""

import math

import numpy as np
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


# Each ensemble of a model takes an entry, and the default allows only eight.
# Exports call `descend` itself, since they would keep the region.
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


def pairwise_votes(scores: Tensor, classes: int) -> Tensor:
    """How many pairs each class wins. A positive score is for the first of a pair."""
    first, second = torch.triu_indices(classes, classes, 1, device=scores.device)
    winner = torch.where(scores > 0, first, second)
    votes = winner.new_zeros(scores.shape[0], classes)
    return votes.scatter_add(1, winner, torch.ones_like(winner))


def couple_probabilities(pairwise: Tensor, classes: int) -> Tensor:
    """Class probabilities from pairwise ones, by Wu, Lin and Weng's second method.

    Each row stops at libsvm's tolerance, which is coarse enough to show in the result.
    """
    first, second = torch.triu_indices(classes, classes, 1, device=pairwise.device)
    beats = pairwise.new_zeros(pairwise.shape[0], classes, classes)
    pairwise = pairwise.clamp(1e-7, 1 - 1e-7)
    beats[:, first, second], beats[:, second, first] = pairwise, 1 - pairwise
    q = torch.diag_embed(beats.square().sum(1)) - beats * beats.mT
    p = torch.full_like(q[:, 0], 1 / classes)
    unit = torch.eye(classes, dtype=p.dtype, device=p.device)

    def residual(p: Tensor) -> Tensor:
        slope = (q * p[:, None]).sum(2)
        return (p * slope).sum(1, keepdim=True) - slope

    for _ in range(100):
        is_open = residual(p).abs().amax(1) >= 0.005 / classes
        if not is_open.any():
            break
        for i in range(classes):
            step = (is_open * residual(p)[:, i] / q[:, i, i])[:, None]
            p = (p + step * unit[i]) / (1 + step)
    return p


def probit(p: Tensor) -> Tensor:
    """The normal quantile, by Winitzki's approximation as in onnxruntime."""
    x = 2 * p - 1
    log = torch.log((1 - x) * (1 + x))
    middle = 2 / (math.pi * 0.147) + log / 2
    return x.sign() * (2 * ((middle.square() - log / 0.147).sqrt() - middle)).sqrt()


def softmax_zero(scores: Tensor) -> Tensor:
    """Softmax in which a score of zero stays zero."""
    top = scores.amax(1, keepdim=True)
    is_zero = scores.abs() <= 1e-7
    powers = torch.where(is_zero, scores * (-top).exp(), (scores - top).exp())
    return powers / powers.sum(1, keepdim=True)


def normalize_rows(x: Tensor, norm: str) -> Tensor:
    """Divide each row by its "max", "l1" or "l2", unless that is zero."""
    if norm == "max":
        size = x.amax(-1, keepdim=True)
    else:
        size = x.norm(1 if norm == "l1" else 2, dim=-1, keepdim=True)
    return x / size.masked_fill(size == 0, 1)


def locate(x: Tensor, keys: Tensor) -> Tensor:
    """The position of each element among `keys`, or `len(keys)`. NaN can be a key."""
    shape, x = x.shape, x.flatten()  # a 0-d index would be read on the host
    ordered, order = keys.sort()
    numbers = ordered.nan_to_num(math.inf, math.inf, -math.inf)  # NaN sorts last
    last = len(keys) - 1
    nearest = torch.searchsorted(numbers, x.contiguous()).clamp(max=last)
    is_nan = x.isnan() & ordered[last].isnan()
    position = order[nearest.masked_fill(is_nan, last)]
    return torch.where(is_nan | (keys[position] == x), position, len(keys)).view(shape)


def locate_strings(x: np.ndarray, keys: list[str], device: torch.device) -> Tensor:
    """The position of each string among `keys`, or `len(keys)`."""
    positions = {key: position for position, key in enumerate(keys)}
    found = [positions.get(text, len(keys)) for text in x.flat]
    return torch.tensor(found, dtype=torch.int64, device=device).reshape(x.shape)
