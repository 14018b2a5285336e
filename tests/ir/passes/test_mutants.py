"""A sample of the near misses that scripts/mutate_rules.py tries in full."""

import itertools
import logging
import random
import re

import pytest

from onnx_import.codegen.lower import TUNING
from onnx_import.ir.passes import FUSION
from onnx_import.ir.passes.pipeline import Sweep
from tests.ir.passes.fusing import simplified
from tests.ir.passes.mutation.seeds import seeds
from tests.ir.passes.mutation.trial import judge, random_mutants

pytestmark = pytest.mark.filterwarnings("ignore")

COUNT = 9  # a seed, which is one of each kind of change


@pytest.mark.parametrize("name", seeds())
def test_near_misses_give_onnxruntimes_results(name):
    mutants = random_mutants(seeds()[name], random.Random(name))
    for mutant in itertools.islice(mutants, COUNT):
        assert judge(mutant).fault is None, mutant.changes


def test_every_rule_has_a_seed(caplog):
    caplog.set_level(logging.DEBUG, "onnx_import")
    for case in seeds().values():
        simplified(case.proto())
    sweeps = [step for step in FUSION + TUNING if isinstance(step, Sweep)]
    names = {rule.name for sweep in sweeps for group in sweep.groups for rule in group}
    assert names == set(re.findall(r"(\S+) replaced ", caplog.text))
