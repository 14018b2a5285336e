"""Decision trees in one form: every split asks whether a feature is at most a threshold."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.transforms import Array


class Mode(enum.IntEnum):
    """A split's comparison, numbered as in TreeEnsemble."""

    BRANCH_LEQ = 0
    BRANCH_LT = 1
    BRANCH_GTE = 2
    BRANCH_GT = 3
    BRANCH_EQ = 4
    BRANCH_NEQ = 5
    BRANCH_MEMBER = 6


class Splits(NamedTuple):
    """The splits as ONNX has them. Nodes are numbered with all leaves first."""

    feature: Array
    mode: Array
    threshold: Array
    if_true: Array
    if_false: Array
    nan_is_true: Array
    members: Sequence[Array] = ()  # a set for each BRANCH_MEMBER


class Forest(NamedTuple):
    """Tables by node. A leaf leads to itself, so `depth` steps end at a leaf."""

    roots: Array
    feature: Array
    threshold: Array
    branches: Array  # where to go if above, if at most, and (if that differs) for NaN
    depth: int


def build_forest(splits: Splits, roots: Array, leaves: int) -> Forest:
    mode, threshold = splits.mode, splits.threshold
    count = leaves + len(mode)
    if any(len(column) != len(mode) for column in splits[:-1]):
        raise InvalidModelError("its node attributes differ in length")
    targets = np.concatenate([roots, splits.if_true, splits.if_false])
    if not len(roots) or targets.min() < 0 or targets.max() >= count:
        raise InvalidModelError("its trees refer to nodes that do not exist")
    if (splits.feature < 0).any() or not np.isin(mode, list(Mode)).all():
        raise InvalidModelError("a split has an invalid feature or mode")

    is_strict = (mode == Mode.BRANCH_LT) | (mode == Mode.BRANCH_GTE)
    is_flipped = np.isin(mode, [Mode.BRANCH_GT, Mode.BRANCH_GTE, Mode.BRANCH_NEQ])
    is_flipped &= ~np.isnan(threshold) | (mode == Mode.BRANCH_NEQ)
    nan_is_true = splits.nan_is_true | (mode == Mode.BRANCH_NEQ)
    conditions = np.stack([is_flipped, ~is_flipped, nan_is_true], 1)
    branches = np.where(conditions, splits.if_true[:, None], splits.if_false[:, None])
    bound = np.where(is_strict, _just_below(threshold), threshold)

    search = _SetSearch(count)
    members = iter(splits.members)
    for index in np.flatnonzero(mode >= Mode.BRANCH_EQ):
        is_set = mode[index] == Mode.BRANCH_MEMBER
        values = next(members, threshold[:0]) if is_set else threshold[[index]]
        bound[index], branches[index, :2] = search.add(
            splits.feature[index], values, *branches[index, :2]
        )

    own = np.arange(leaves)
    added = np.array(search.branches, np.int64).reshape(-1, 2)[:, [0, 1, 0]]
    branches = np.concatenate([np.stack([own] * 3, 1), branches, added])
    if (branches[:, 0] == branches[:, 2]).all():
        branches = branches[:, :2]
    return Forest(
        roots,
        np.concatenate([own * 0, splits.feature, np.array(search.features, np.int64)]),
        np.concatenate([own * 0, bound, search.thresholds], dtype=bound.dtype),
        branches,
        _depth(branches, leaves),
    )


def _just_below(threshold: Array) -> Array:
    """The bound b for which `x <= b` means `x < threshold`. NaN is never reached."""
    return np.where(threshold == -np.inf, np.nan, np.nextafter(threshold, -np.inf))


class _SetSearch:
    """Turns "is one of these values" into a binary search made of further splits."""

    def __init__(self, first: int) -> None:
        self.first = first
        self.features: list[int] = []
        self.thresholds: list[float] = []
        self.branches: list[tuple[int, int]] = []

    def add(
        self, feature: int, values: Array, outside: int, inside: int
    ) -> tuple[float, tuple[int, int]]:
        """The threshold and branches of the first split. No NaN gets past it."""
        values = np.unique(values[~np.isnan(values)])
        bounds = np.stack([_just_below(values), values], 1).ravel()

        def split(start: int, stop: int) -> tuple[float, tuple[int, int]]:
            middle = (start + stop) // 2
            return bounds[middle], (node(middle + 1, stop), node(start, middle))

        def node(start: int, stop: int) -> int:
            if start == stop:
                return inside if start % 2 else outside
            threshold, branches = split(start, stop)
            self.features.append(feature)
            self.thresholds.append(threshold)
            self.branches.append(branches)
            return self.first + len(self.features) - 1

        return split(0, len(bounds)) if len(bounds) else (0, (outside, outside))


def _depth(branches: Array, leaves: int) -> int:
    """Peels off the nodes that nothing leads to, level by level, which finds cycles too."""
    inner = branches[leaves:]
    incoming = np.bincount(inner.ravel(), minlength=len(branches))
    level = np.flatnonzero(incoming == 0)
    depth = 0
    while len(level := level[level >= leaves]):
        reached, times = np.unique(branches[level], return_counts=True)
        incoming[reached] -= times
        level, depth = reached[incoming[reached] == 0], depth + 1
    if incoming.any():
        raise InvalidModelError("one of its trees has a cycle")
    return depth
