import os

import black
import pytest

from tests.harness import assert_matches, make_feeds, source_of
from tests.models.networks import random_network
from tests.models.random_models import random_model

SEEDS = range(int(os.environ.get("RANDOM_MODELS", 40)))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_form_gives_onnxruntimes_numbers(seed):
    model = random_model(seed)
    feeds = make_feeds(model)
    for options in ({}, {"flat": True, "fuse": seed % 2 == 0}):
        assert_matches(model, feeds, tolerance=1e-4, **options)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_blocks_that_share_a_class_keep_their_differences(seed):
    model = random_network(seed)
    assert_matches(model, make_feeds(model), tolerance=1e-4)


@pytest.mark.parametrize("build", [random_model, random_network])
@pytest.mark.parametrize("seed", SEEDS[::8])
def test_black_would_change_nothing(build, seed):
    source = source_of(build(seed))
    assert black.format_str(source, mode=black.Mode()) == source
