"""A sample of the near misses that scripts/mutate_rules.py tries in full."""

import itertools
import random

import pytest

from tests.ir.passes.mutation.seeds import rules_tried, seeds
from tests.ir.passes.mutation.trial import judge, random_mutants

pytestmark = pytest.mark.filterwarnings("ignore")

COUNT = 9  # a seed, which is one of each kind of change


@pytest.mark.parametrize("name", seeds())
def test_near_misses_give_onnxruntimes_results(name):
    mutants = random_mutants(seeds()[name], random.Random(name))
    for mutant in itertools.islice(mutants, COUNT):
        assert judge(mutant).fault is None, mutant.changes


def test_every_rule_has_a_seed():
    tried = [rules_tried(case.proto()) for case in seeds().values()]
    fired = {name for rules in tried for name, fires in rules.items() if fires}
    assert set().union(*tried) == fired
