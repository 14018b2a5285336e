"""Constant parameters take other paths through the emitters than run-time ones."""

import pytest

from tests.conformance.cases import named_param, single_node_examples, with_initializers
from tests.harness import assert_matches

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
