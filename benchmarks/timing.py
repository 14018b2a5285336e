"""Measuring calls and processes."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

Call = Callable[[], object]


def fastest(
    calls: Mapping[str, Call], rounds: int, repeats: int = 1
) -> dict[str, float]:
    """The best seconds of each call after a warm-up, in turns so that drift hits all.

    A call that is repeated within its turn finds the heap and caches as it left them.
    """
    best = dict.fromkeys(calls, float("inf"))
    for turn in range(rounds + 1):
        for name, call in calls.items():
            for _ in range(repeats):
                start = time.perf_counter()
                call()
                if turn:
                    best[name] = min(best[name], time.perf_counter() - start)
    return best


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # at the peak


def run_python(*arguments: object) -> Usage:
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {child.args}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))
