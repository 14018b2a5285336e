"""Make the mutants of a seed, and compare each with onnxruntime."""

import copy
import random
import textwrap
from typing import NamedTuple

import numpy as np
import torch

import onnx_import
from onnx_import.errors import UnsupportedError
from onnx_import.output.torch_values import to_torch
from tests.harness import session
from tests.ir.passes.mutation.changes import KINDS
from tests.ir.passes.mutation.documented import as_documented, has_empty, is_documented
from tests.ir.passes.mutation.specimen import Specimen
from tests.values import assert_same

TOLERANCE = 1e-3  # a constant that is changed moves by 2 in 100 or more
HALF_TOLERANCE = 2e-2


class Mutant(NamedTuple):
    specimen: Specimen
    changes: tuple[str, ...] = ()

    def changed(self, change, *arguments):
        specimen = copy.deepcopy(self.specimen)
        change(specimen, *arguments)
        text = textwrap.shorten(f"{change.__name__}{arguments}", 100)
        return Mutant(specimen, (*self.changes, text))


def every_mutant(case):
    """The seed itself, and all that one change makes of it."""
    seed = Mutant(Specimen(case))
    yield seed
    for kind in KINDS:
        yield from (seed.changed(*change) for change in kind(seed.specimen))


def random_mutants(case, rng: random.Random, depth=1):
    """Without end. The kinds take turns at the first of the `depth` changes."""
    seed = Mutant(Specimen(case))
    while True:
        for first in rng.sample(KINDS, len(KINDS)):
            mutant = seed
            for kind in [first, *rng.choices(KINDS, k=depth - 1)]:
                if changes := list(kind(mutant.specimen)):
                    mutant = mutant.changed(*rng.choice(changes))
            if mutant.changes:
                yield mutant


class Verdict(NamedTuple):
    runs: int  # on how many inputs onnxruntime ran the mutant
    fault: str | None = None  # a difference that only fusion makes
    doubt: str | None = None  # one without fusion too, which may be onnxruntime's


def judge(mutant):
    model, feeds = mutant.specimen.model(), mutant.specimen.feeds()
    if _may_crash_when_empty(mutant.specimen):
        feeds = {k: feed for k, feed in feeds.items() if not has_empty(feed.values())}
    expected = _oracle_results(model, feeds)
    if not expected:
        return Verdict(0)
    fused = _differences(model, feeds, expected, fuse=True)
    plain = _differences(model, feeds, expected, fuse=False) if fused else {}
    faults = [text for sizes, text in fused.items() if sizes not in plain]
    doubts = [text for sizes, text in fused.items() if sizes in plain]
    return Verdict(len(expected), next(iter(faults), None), next(iter(doubts), None))


def _may_crash_when_empty(specimen):
    """onnxruntime does not survive an empty kernel or trip count, among others."""
    return any(
        node.op_type in ("InstanceNormalization", "Einsum", "Loop")
        or ("Conv" in node.op_type and node.input[1] not in specimen.constants)
        for node in specimen.nodes
    )


def _oracle_results(model, feeds):
    """onnxruntime's errors have no base class of their own."""
    try:
        oracle = session(model)
    except Exception:
        return {}
    results = {}
    for sizes, feed in feeds.items():
        try:
            results[sizes] = oracle.run(None, feed)
        except Exception:
            continue
    return results


def _differences(model, feeds, expected, *, fuse):
    try:
        module = onnx_import.load(model, fuse=fuse)
    except UnsupportedError as error:
        return dict.fromkeys(expected, f"refused: {error}")
    except Exception as error:
        return dict.fromkeys(expected, f"not converted: {error!r}")
    found = {}
    for sizes, wanted in expected.items():
        try:
            _compare(module, feeds[sizes], wanted, model)
        except Exception as error:
            if not is_documented(model, feeds[sizes], wanted, error):
                found[sizes] = f"at {sizes}: {' '.join(str(error).split())[:300]}"
    return found


def _compare(module, feed, wanted, model):
    arguments = [to_torch(array.copy()) for array in feed.values()]
    with torch.no_grad():
        results = module(*arguments)
    assert_same(arguments, list(feed.values()), 0)
    is_half = any(array.dtype == np.float16 for array in feed.values())
    results = [results] if len(wanted) == 1 else results
    for result, array in zip(results, wanted, strict=True):
        assert result.shape == array.shape, (result.shape, array.shape)
        assert result.dtype == to_torch(array).dtype, (result.dtype, array.dtype)
        if array.dtype.kind == "f":
            array = as_documented(model, array, result.numpy())
        assert_same(result, array, HALF_TOLERANCE if is_half else TOLERANCE)
