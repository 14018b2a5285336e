"""Tree ensembles."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.limits import MAX_SPARSE_BYTES
from onnx_import.ir.core.shapes import require_same_length
from onnx_import.ir.core.transforms import Array, Leaves
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.ml import scores as scoring
from onnx_import.ir.nodes.ml.encoders import ML, as_rows, read_list
from onnx_import.ir.nodes.ml.features import per_feature, to_float, widened
from onnx_import.ir.nodes.shared.forest import Forest, Mode, Splits, build_forest
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

AGGREGATES = {"AVERAGE": "mean", "SUM": "sum", "MIN": "min", "MAX": "max"}
LEAF = -1  # among the modes


class TreeEnsemble(Node):
    x: Value
    forest: Forest
    splits: TensorData  # the attribute that the forest's thresholds come from
    values: TensorData  # by leaf and target; infinite where "min" and "max" have none
    aggregate: str

    def infer(self) -> TensorType:
        width, needed = self.x.dim(1), self.forest.feature.max() + 1
        if isinstance(width, int) and width < needed:
            raise InvalidModelError(f"{self.x!r} must have at least {needed} features")
        return TensorType(self.x.dtype, (self.x.dim(0), self.values.shape[1]))


class Votes(NamedTuple):
    """What the leaves give: entry i adds `weight[i]` to `target[i]` at `leaf[i]`."""

    leaves: int
    leaf: Array
    target: Array
    weight: Array
    listed: TensorData  # the attribute that has the weights
    place: Array  # of each entry there

    def traced(self, table: Array, *, keeps_signs: bool = False) -> TensorData:
        """A table of leaves, with the way back to the file if it has the very weights."""
        numbered = self._replace(weight=self.place.astype(np.float64))
        targets = max(table.shape[1], int(self.target.max(initial=0)) + 1)
        found = numbered.table(targets, "max")[:, : table.shape[1]]
        places = np.maximum(found, -1).astype(np.int64)
        weights = self.listed.read().ravel()[places[places >= 0]]
        is_same = np.array_equal(weights, table[places >= 0])
        step = Leaves("values", places if is_same else None, keeps_signs)
        return TensorData.of(table).made_from(self.listed.then(step))

    def table(self, targets: int, aggregate: str = "sum") -> Array:
        require_same_length(leaves=self.leaf, targets=self.target, weights=self.weight)
        if ((self.target < 0) | (self.target >= targets)).any():
            raise InvalidModelError(f"a leaf's target is not one of {targets}")
        if self.leaves * targets * self.weight.itemsize > MAX_SPARSE_BYTES:
            raise UnsupportedError(
                f"{self.leaves} leaves by {targets} targets is too much"
            )
        cells, weights = self.leaf * targets + self.target, self.weight
        if targets == 1:  # skl2onnx repeats entries; onnxruntime takes the first
            cells, first = np.unique(cells, return_index=True)
            weights = weights[first]
        extremes = {"min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}
        combine, neutral = extremes.get(aggregate, (np.add, 0))
        table = np.full(self.leaves * targets, neutral, self.weight.dtype)
        combine.at(table, cells, weights)
        return table.reshape(self.leaves, targets)


def _ints(raw: RawNode, name: str) -> Array:
    return read_list(raw, name, DType.INT64)


def _list(raw: RawNode, name: str) -> TensorData:
    numbers, as_tensor = raw.floats_data(name), f"{name}_as_tensor"
    return raw.tensor(as_tensor) if raw.has(as_tensor) else numbers


def _floats(raw: RawNode, name: str, dtype: DType) -> Array:
    return _list(raw, name).read().ravel().astype(dtype.numpy)


def _require_one_each(raw: RawNode, count: int, lists: str) -> None:
    for name in lists.split():
        if not count or len(raw.ints(f"nodes_{name}", ())) != count:
            raise InvalidModelError(f"nodes_{name} must have an entry for each node")


def _nan_is_true(raw: RawNode, count: int) -> Array:
    given = _ints(raw, "nodes_missing_value_tracks_true")[:count]
    return np.pad(given == 1, (0, count - len(given)))


def _features(raw: RawNode) -> Value:
    raw.ignore("nodes_hitrates", "nodes_hitrates_as_tensor")  # hints for speed
    return widened(raw, as_rows(raw, raw.input(0)))


@builder("TreeEnsemble", domain=ML)
def tree_ensemble(raw: RawNode) -> Value:
    x = _features(raw)

    def floats(name: str) -> Array:
        return raw.tensor(name).read().ravel().astype(x.dtype.numpy)

    weight, target = floats("leaf_weights"), _ints(raw, "leaf_targetids")
    leaves, mode = len(weight), raw.tensor("nodes_modes").read().ravel()
    _require_one_each(
        raw, len(mode), "featureids truenodeids falsenodeids trueleafs falseleafs"
    )
    if_true, if_false = (
        _ints(raw, f"nodes_{side}nodeids")
        + leaves * (_ints(raw, f"nodes_{side}leafs") == 0)
        for side in ("true", "false")
    )
    members = []
    if raw.has("membership_values"):
        listed = floats("membership_values")
        members = np.split(listed, np.flatnonzero(np.isnan(listed)) + 1)
    splits = Splits(
        _ints(raw, "nodes_featureids"),
        mode,
        floats("nodes_splits"),
        if_true,
        if_false,
        _nan_is_true(raw, len(mode)),
        members,
    )
    forest = build_forest(splits, _ints(raw, "tree_roots") + leaves, leaves)
    aggregate = raw.numbered("aggregate_function", list(AGGREGATES.values()))
    each = np.arange(leaves)
    votes = Votes(leaves, each, target, weight, raw.tensor("leaf_weights"), each)
    values = votes.table(
        raw.int("n_targets", int(target.max(initial=0)) + 1), aggregate
    )
    thresholds = raw.tensor("nodes_splits")
    scores = raw.add(
        TreeEnsemble(
            x=x,
            forest=forest,
            splits=thresholds,
            values=votes.traced(values),
            aggregate=aggregate,
        )
    )
    kind = raw.numbered("post_transform", list(scoring.TRANSFORMS))
    return raw.op("CastLike", scoring.transformed(raw, scores, kind), raw.input(0))


def _read_node_lists(
    raw: RawNode, prefix: str, dtype: DType
) -> tuple[Forest, Votes, Array]:
    """The older form, with nodes named by tree and id. Also gives each leaf's tree."""
    codes = {mode.name: mode.value for mode in Mode} | {"LEAF": LEAF}
    if unknown := set(raw.strings("nodes_modes")) - codes.keys():
        raise InvalidModelError(f"{min(unknown)!r} is no mode of a node")
    mode = np.array([codes[name] for name in raw.strings("nodes_modes")])
    _require_one_each(
        raw, len(mode), "treeids nodeids featureids truenodeids falsenodeids"
    )
    values = _floats(raw, "nodes_values", dtype)
    require_same_length(nodes_modes=mode, nodes_values=values)
    tree, ids = _ints(raw, "nodes_treeids"), _ints(raw, "nodes_nodeids")
    is_split, span = mode != LEAF, ids.max() + 1
    leaves = len(mode) - int(is_split.sum())
    number = np.where(is_split, leaves + is_split.cumsum(), (~is_split).cumsum()) - 1
    keys, position = np.unique(tree * span + ids, return_index=True)
    if len(keys) < len(mode):
        raise InvalidModelError("two nodes of one tree have the same id")

    def find(trees: Array, nodes: Array) -> Array:
        require_same_length(trees=trees, nodes=nodes)
        wanted = trees * span + nodes
        found = position[np.searchsorted(keys, wanted).clip(max=len(keys) - 1)]
        if (tree[found] != trees).any() or (ids[found] != nodes).any():
            raise InvalidModelError("its trees refer to nodes that do not exist")
        return number[found]

    splits = Splits(
        _ints(raw, "nodes_featureids")[is_split],
        mode[is_split],
        values[is_split],
        find(tree[is_split], _ints(raw, "nodes_truenodeids")[is_split]),
        find(tree[is_split], _ints(raw, "nodes_falsenodeids")[is_split]),
        _nan_is_true(raw, len(mode))[is_split],
    )
    roots = number[np.sort(np.unique(tree, return_index=True)[1])]
    leaf = find(_ints(raw, f"{prefix}_treeids"), _ints(raw, f"{prefix}_nodeids"))
    kept = leaf < leaves  # some converters give splits a weight too
    target = _ints(raw, f"{prefix}_ids")[kept]
    weights = f"{prefix}_weights"
    votes = Votes(
        leaves,
        leaf[kept],
        target,
        _floats(raw, weights, dtype)[kept],
        _list(raw, weights),
        np.flatnonzero(kept),
    )
    return build_forest(splits, roots, leaves), votes, tree[~is_split]


def _plus(raw: RawNode, scores: Value, base: Array) -> Value:
    return (
        raw.op("Add", scores, per_feature(base, scores.dtype)) if base.any() else scores
    )


@builder("TreeEnsembleRegressor", domain=ML)
def tree_regressor(raw: RawNode) -> Value:
    """Limits: a target that no leaf scores gets its base value; onnxruntime gives 0."""
    x = _features(raw)
    forest, votes, _ = _read_node_lists(raw, "target", x.dtype)
    aggregate = AGGREGATES[raw.choice("aggregate_function", *AGGREGATES)]
    targets, base = raw.int("n_targets"), _floats(raw, "base_values", x.dtype)
    values = votes.table(targets, aggregate)
    thresholds = _list(raw, "nodes_values")
    scores = raw.add(
        TreeEnsemble(
            x=x,
            forest=forest,
            splits=thresholds,
            values=votes.traced(values),
            aggregate=aggregate,
        )
    )
    if len(base) == targets:
        scores = _plus(raw, scores, base)
    return to_float(raw, scoring.transformed(raw, scores, scoring.read_transform(raw)))


@builder("TreeEnsembleClassifier", domain=ML)
def tree_classifier(raw: RawNode) -> list[Value]:
    """Limits: with two classes, the second must get a score for every row or for none."""
    x, labels = _features(raw), scoring.read_labels(raw)
    forest, votes, tree = _read_node_lists(raw, "class", x.dtype)
    classes, base = len(labels), _floats(raw, "base_values", x.dtype)
    kind, values = scoring.read_transform(raw), votes.table(classes)
    is_scored = votes._replace(weight=np.ones_like(votes.weight)).table(classes) > 0

    thresholds = _list(raw, "nodes_values")

    def total(table: Array) -> Value:
        leaves = votes.traced(table, keeps_signs=classes == 2)
        return raw.add(
            TreeEnsemble(
                x=x, forest=forest, splits=thresholds, values=leaves, aggregate="sum"
            )
        )

    if classes > 2:
        scores = _plus(raw, total(values), np.pad(base, (0, classes - len(base))))
        # A class that no leaf speaks for has no chance, although its score is 0.
        is_sure = _is_always_scored(is_scored, tree) | (np.arange(classes) < len(base))
        ranked = scores
        if not is_sure.all() and (len(base) or (votes.weight <= 0).any()):
            count = total((is_scored | is_sure).astype(values.dtype))
            has_score = raw.op("Greater", count, constant(0, x.dtype))
            ranked = raw.op("Where", has_score, scores, constant(-np.inf, x.dtype))
        label = scoring.best_label(raw, ranked, labels)
        return [label, to_float(raw, scoring.transformed(raw, scores, kind))]

    used = np.unique(votes.target).tolist()
    is_unsure = 1 in used and not _is_always_scored(is_scored, tree)[1]
    if is_unsure or len(base) > classes or (used == [1] and len(base) == 2):
        raise UnsupportedError("the scores of its two classes are not defined")
    is_share = classes == 2 and len(used) == 1 and bool((votes.weight >= 0).all())
    if used == [0] and len(base) < 2:
        values = values[:, :1]
    elif len(used) == len(base) == 2:
        values, base = (
            np.hstack([-values[:, :1], values[:, :1]]),
            base[1] * np.r_[-1, 1],
        )
    else:
        base = np.pad(base, (0, 2 - len(base))) * is_scored.any(0)
    scores = _plus(raw, total(values), base)
    if classes == 1 or len(used) == 2:  # onnxruntime numbers the outcomes here
        labels = labels[[0, -1]] if labels.dtype == object else np.arange(2)
    deciding = scoring.column(raw, scores, used[-1])
    label = scoring.label_above(raw, deciding, 0.5 if is_share else 0, labels)
    if values.shape[1] < classes:
        scores = scoring.both_classes(raw, scores, kind, is_share=is_share)
    else:
        scores = scoring.transformed(raw, scores, kind)
    return [label, to_float(raw, scores)]


def _is_always_scored(is_scored: Array, tree: Array) -> Array:
    """For each class, whether all the leaves of some tree give it a score."""
    order = np.argsort(tree, kind="stable")
    starts = np.unique(tree[order], return_index=True)[1]
    return np.logical_and.reduceat(is_scored[order], starts).max(0)
