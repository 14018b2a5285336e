"""Compare near misses of the fusion rules with onnxruntime.

The seeds are the cases in tests/ir/passes. PATTERN picks some by name, such as `attention`.
"""

from __future__ import annotations

import collections
import itertools
import random
import re
import sys
import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.ir.passes.mutation.seeds import seeds  # noqa: E402
from tests.ir.passes.mutation.trial import every_mutant, judge, random_mutants  # noqa: E402


def try_seed(
    name: str, count: int | None, depth: int, seed: int, doubts: bool
) -> collections.Counter[str]:
    totals: collections.Counter[str] = collections.Counter()
    mutants = every_mutant(seeds()[name])
    if count is not None:
        endless = random_mutants(seeds()[name], random.Random(f"{seed} {name}"), depth)
        mutants = itertools.islice(endless, count)
    for mutant in mutants:
        verdict = judge(mutant)
        totals["mutants"] += 1
        totals["valid"] += verdict.runs > 0
        totals["faults"] += verdict.fault is not None
        totals["doubts"] += verdict.doubt is not None
        if verdict.fault:
            click.echo(f"FAULT {name} {mutant.changes} {verdict.fault}")
        if verdict.doubt and doubts:
            click.echo(f"doubt {name} {mutant.changes} {verdict.doubt}")
    return totals


@click.command(help=__doc__)
@click.argument("pattern", default="")
@click.option("--count", type=int, help="Random mutants a seed, instead of every one.")
@click.option("--depth", default=2, help="Changes in each random mutant.")
@click.option("--seed", default=0, help="Of the random choices.")
@click.option("--doubts", is_flag=True, help="Also list what differs without fusion.")
def main(pattern: str, count: int | None, depth: int, seed: int, doubts: bool) -> None:
    warnings.simplefilter("ignore")
    totals: collections.Counter[str] = collections.Counter()
    for name in filter(re.compile(pattern).search, seeds()):
        click.echo(name, err=True)
        # onnxruntime crashes on some invalid graphs, which must not end the run.
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            try:
                totals += pool.submit(
                    try_seed, name, count, depth, seed, doubts
                ).result()
            except BrokenExecutor:
                totals["crashes"] += 1
                click.echo(f"CRASH {name}")
    click.echo(", ".join(f"{number} {what}" for what, number in totals.items()))
    sys.exit(1 if totals["faults"] or totals["crashes"] or not totals["valid"] else 0)


if __name__ == "__main__":
    main()
