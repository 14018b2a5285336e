import itertools

import numpy as np
import pytest
import torch
import torch._inductor.config
from onnx import helper, numpy_helper

import onnx_import
from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.nodes.ml.scores import TRANSFORMS
from onnx_import.ir.nodes.shared.forest import Mode
from tests.harness import Case, assert_matches, check, source_of

# Thresholds come from these too, so rows fall on, between and beyond them.
LEVELS = [-np.inf, -1, 0, 0.5, 2, np.inf]
ROWS = np.array([*itertools.product([*LEVELS, 0.25, np.nan], repeat=2)])
ROWS32 = ROWS.astype(np.float32)


def model_of(op, attributes, dtype=np.float32):
    outputs = ["label", "y"] if op.endswith("Classifier") else ["y"]
    node = helper.make_node(op, ["x"], outputs, domain="ai.onnx.ml", **attributes)
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    x = helper.make_tensor_value_info("x", element, ["N", 2])
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    opsets = {"": 21, "ai.onnx.ml": 5 if op == "TreeEnsemble" else 3}
    return helper.make_model(
        helper.make_graph([node], "trees", [x], results),
        opset_imports=[helper.make_opsetid(*pair) for pair in opsets.items()],
        ir_version=10,
    )


def node_lists(seed, prefix, targets, low=-0.3, every_target=False, trees=3):
    """Full trees of seven nodes, whose leaves score one or all of `targets`."""
    rng = np.random.default_rng(seed)
    ids = np.tile(np.arange(7), trees)
    tree, is_split = np.repeat(np.arange(trees), 7), ids < 3
    modes = rng.choice([mode.name for mode in Mode][:6], len(ids))
    leaf = np.flatnonzero(~is_split).repeat(len(targets) if every_target else 1)
    lists = {
        "nodes_treeids": tree,
        "nodes_nodeids": ids,
        "nodes_modes": np.where(is_split, modes, "LEAF"),
        "nodes_featureids": rng.integers(0, 2, len(ids)),
        "nodes_values": rng.choice(LEVELS, len(ids)),
        "nodes_truenodeids": is_split * (2 * ids + 1),
        "nodes_falsenodeids": is_split * (2 * ids + 2),
        "nodes_missing_value_tracks_true": rng.integers(0, 2, len(ids)),
        f"{prefix}_treeids": tree[leaf],
        f"{prefix}_nodeids": ids[leaf],
        f"{prefix}_ids": np.resize(targets, len(leaf)),
        f"{prefix}_weights": rng.uniform(low, 0.3, len(leaf)),
    }
    return {name: array.tolist() for name, array in lists.items()}


def compare(op, attributes, dtype=np.float32):
    feeds = [{"x": ROWS.astype(dtype)}, {"x": ROWS[:1].astype(dtype)}]
    assert_matches(model_of(op, attributes, dtype), feeds, tolerance=1e-4)


def test_snapshot(snapshot):
    lists = node_lists(0, "class", [0, 1, 2], low=0) | {"classlabels_int64s": [3, 5, 9]}
    check(Case("", model_of("TreeEnsembleClassifier", lists)), snapshot)


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets", [1, 3])
def test_regressor(aggregate, targets):
    lists = node_lists(len(aggregate) + targets, "target", range(targets))
    options = {"n_targets": targets, "base_values": [0.5 * (targets == 1)] * targets}
    compare(
        "TreeEnsembleRegressor", lists | options | {"aggregate_function": aggregate}
    )


def several_ensembles(sizes):
    """One regressor for each number of trees, each with an output of its own."""
    lists = [node_lists(i, "target", [0], trees=n) for i, n in enumerate(sizes)]
    parts = [model_of("TreeEnsembleRegressor", a | {"n_targets": 1}) for a in lists]
    model = parts[0]
    for index, part in enumerate(parts[1:]):
        part.graph.node[0].output[0] = part.graph.output[0].name = f"y{index}"
        model.graph.node.extend(part.graph.node)
        model.graph.output.extend(part.graph.output)
    return model


@pytest.mark.parametrize("freezing", [False, True])
def test_many_ensembles_compile_and_keep_their_own_tables(freezing):
    module = assert_matches(several_ensembles([1, *range(1, 10)]), [{"x": ROWS32}])
    compiled = torch.compile(module, backend="aot_eager", fullgraph=True)
    x = torch.from_numpy(ROWS32)
    with torch._inductor.config.patch(freezing=freezing), torch.no_grad():
        results = tuple(compiled(x))
    torch.testing.assert_close(results, tuple(module(x)), rtol=0, atol=0)


def test_an_export_holds_no_compile_region():
    module, x = onnx_import.load(several_ensembles([3])), torch.from_numpy(ROWS32)
    program = torch.export.export(module, (x,), strict=True)
    assert "invoke_subgraph" not in str(program.graph)
    assert torch.equal(program.module()(x), module(x))


@pytest.mark.parametrize("targets", [1, 2])
def test_repeated_entries(targets):
    lists = node_lists(1, "target", [0, 0], every_target=True)
    compare("TreeEnsembleRegressor", lists | {"n_targets": targets})


@pytest.mark.parametrize("kind", TRANSFORMS)
@pytest.mark.parametrize("targets", [1, 2])
def test_post_transform(kind, targets):
    lists = node_lists(1, "target", range(targets), low=0.1, every_target=True)
    options = {"n_targets": targets, "post_transform": kind}
    options["base_values"] = [0.05, -0.1][:targets]
    compare("TreeEnsembleRegressor", lists | options)


@pytest.mark.parametrize("used", [[0], [1], [0, 1]], ids=str)
@pytest.mark.parametrize("low", [0, -0.3])
@pytest.mark.parametrize("base", [[], [0.1], [-0.2, 0.1]], ids=str)
def test_two_classes(used, low, base):
    lists = node_lists(2, "class", used, low, every_target=True)
    lists |= {"base_values": base} if base else {}
    for kind, labels in (
        ("NONE", {"classlabels_int64s": [4, 7]}),
        ("LOGISTIC", {"classlabels_strings": ["no", "yes"]}),
    ):
        attributes = lists | labels | {"post_transform": kind}
        if used == [1] and len(base) == 2:
            with pytest.raises(UnsupportedError, match="two classes"):
                compare("TreeEnsembleClassifier", attributes)
        else:
            compare("TreeEnsembleClassifier", attributes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_class_without_a_score_cannot_win(dtype):
    lists = node_lists(3, "class", range(5), low=-3)
    labels = {"classlabels_strings": [*"abcde"], "post_transform": "SOFTMAX"}
    compare("TreeEnsembleClassifier", lists | labels, dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("mode", list(Mode))
def test_tree_ensemble(mode, dtype):
    def tensor(values, dtype=dtype):
        return numpy_helper.from_array(np.array(values, dtype))

    sets = [2, -1, 7, np.nan] + [0, np.nan] * (mode is Mode.BRANCH_MEMBER)
    attributes = {
        "tree_roots": [0, 2],
        "n_targets": 2,
        "nodes_modes": tensor([Mode.BRANCH_MEMBER, mode, Mode.BRANCH_LT], np.uint8),
        "nodes_featureids": [0, 1, 1],
        "nodes_splits": tensor([0, 0.5, 0]),
        "nodes_truenodeids": [1, 0, 3],
        "nodes_trueleafs": [0, 1, 1],
        "nodes_falsenodeids": [2, 1, 3],
        "nodes_falseleafs": [1, 1, 1],
        "membership_values": tensor(sets),
        "leaf_targetids": [0, 1, 0, 1],
        "leaf_weights": tensor([1, 2, 4, 8]),
    }
    compare("TreeEnsemble", attributes, dtype)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("nodes_truenodeids", 0, "cycle"),
        ("nodes_truenodeids", 9, "do not exist"),
        ("nodes_featureids", 2, "3 features"),
        ("target_ids", 1, "target"),
    ],
)
def test_broken_tables_are_invalid(name, value, message):
    lists = node_lists(0, "target", [0]) | {"n_targets": 1}
    lists[name][1] = value
    with pytest.raises(InvalidModelError, match=message):
        source_of(model_of("TreeEnsembleRegressor", lists))
