"""Constant parameters take other paths through the emitters than run-time ones."""

import pytest

from tests.conformance.cases import single_node_examples, with_initializers
from tests.harness import assert_matches

EXAMPLES = list(filter(None, map(with_initializers, single_node_examples())))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_with_initializers(example):
    assert_matches(example.model, [example.feed], expected=example.expected)
