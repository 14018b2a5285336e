"""A sample of what scripts/damage_nodes.py tries at length."""

import random

import pytest

from tests.ir.reader.damage import converts, damaged, models

pytestmark = pytest.mark.filterwarnings("ignore")

COUNT = 8  # for each operator


def test_a_damaged_node_converts_or_is_refused():
    outcomes = []
    for op_type in models():
        for seed in range(COUNT):
            try:
                outcomes.append(
                    converts(damaged(op_type, random.Random(f"{op_type} {seed}")))
                )
            except Exception as error:
                error.add_note(
                    f"python scripts/damage_nodes.py '^{op_type}$' shows the model"
                )
                raise
    assert 0.2 < sum(outcomes) / len(outcomes) < 0.8
