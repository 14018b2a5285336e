"""Constant parameters take other paths through the emitters than run-time ones."""

import numpy as np
import pytest
import torch

import onnx_import
from onnx_import.output.torch_values import to_torch
from tests.conformance.cases import named_param, single_node_examples, with_initializers
from tests.harness import assert_matches, parse

EXPECTED_FAILURES = {
    "roialign_aligned_(false|true)": "the outputs are stored with four decimals",
    "sce_small_loss_float32_sum": "torch's log_softmax gives 0 below the type's epsilon",
}
EXAMPLES = [
    named_param(example, example.name, EXPECTED_FAILURES)
    for example in filter(None, map(with_initializers, single_node_examples()))
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_with_initializers(example):
    assert_matches(example.model, [example.feed], expected=example.expected)


def storages(value):
    tensors = filter(torch.is_tensor, torch.utils._pytree.tree_leaves(value))
    return {tensor.untyped_storage().data_ptr() for tensor in tensors if tensor.numel()}


def assert_results_are_the_callers(model, feed):
    module = onnx_import.load(model)
    results = module(*map(to_torch, feed.values()))
    assert not storages(results) & storages(module.state_dict())


def one_example_a_kind():
    """The first with each operator and set of attributes, its first input stored."""
    kinds = {}
    for example in single_node_examples():
        first = next(iter(example.feed.values()), None)
        if isinstance(first, np.ndarray):
            names = frozenset(attribute.name for attribute in example.node.attribute)
            kinds.setdefault((example.node.op_type, names), example)
    return kinds.values()


@pytest.mark.parametrize("example", one_example_a_kind(), ids=lambda e: e.name)
def test_no_operator_returns_a_view_of_a_weight(example):
    example = with_initializers(example, list(example.feed)[:1])
    assert_results_are_the_callers(example.model, example.feed)


@pytest.mark.parametrize(
    "nodes",
    [
        "t = Transpose(w) y = Slice(t, i, n)",
        "y = Gather(w, i)",
        "t = Unsqueeze(w, i) s = Shape(t) y = Expand(t, s)",
        'y = Einsum<equation="ij->ji">(w)',
        "a, y = Split<num_outputs=2>(w)",
        "y = SequenceConstruct(w, w)",
        "s = SequenceConstruct(w) y = SequenceAt(s, zero)",
        "y = Optional(w)",
        """y = If(c) <then_branch = a () => (t) { t = Flatten<axis=0>(w) },
            else_branch = b () => (e) { e = Neg(w) }>""",
        """y = Loop(zero, c, w) <body = b (k, go, v) => (go, u) { u = Neg(v) }>""",
    ],
)
def test_no_chain_returns_a_view_of_a_weight(nodes):
    weights = {"w": (4, 6), "i": np.int64([0])}
    model = parse(f"(bool c, int64[1] n, int64 zero) => (y) {{ {nodes} }}", 21, weights)
    feed = {"c": np.array(True), "n": np.int64([2]), "zero": np.array(0)}
    assert_results_are_the_callers(model, feed)
