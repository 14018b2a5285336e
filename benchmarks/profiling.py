"""Which of torch's kernels take the generated code's time, as multiples of onnxruntime's.

Each folder holds a case of the zoo, or a decoder from onnxruntime-genai's builder.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

import torch

import onnx_import
from benchmarks import decoding, forward
from benchmarks.timing import Call, fastest, print_header, print_row

KINDS = {
    "products": "mm$|linear_pointwise|int4pack|mkl_linear",
    "convolutions": "conv",
    "attention": "scaled_dot_product",
    "norms": "_norm",
    "elementwise": r"::_*(add|sub|mul|div|pow|round|clamp|copy|cat|a(min|max)|sum|bitwise"
    r"|rshift|[sg][ei]lu|hardswish|tanh|sigmoid|sqrt|where|eq$)",
    "others": "pool|upsample|softmax|::(index|embedding|gather)",
}


def kind_of(operator: str) -> str:
    found = (kind for kind, pattern in KINDS.items() if re.search(pattern, operator))
    return next(found, "")


def seconds_by_kind(call: Call) -> dict[str, float]:
    with torch.profiler.profile() as profiler:
        call()
    seconds: dict[str, float] = dict.fromkeys(KINDS, 0)
    for event in profiler.events() or ():
        if kind := kind_of(event.name):
            seconds[kind] += event.self_cpu_time_total / 1e6
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    print_header("Model", "generated", *KINDS, "these kernels")
    for folder in folders:
        if (folder / "genai_config.json").exists():
            calls, rounds = decoding.calls_of(folder), 3
        else:
            calls = forward.calls_of(folder, {"generated": onnx_import.load})
            rounds = 15
        timings, profiles = [], []
        for _ in range(rounds):
            timings.append(fastest(calls, rounds=1))
            profiles.append(seconds_by_kind(calls["generated"]))
        unit, total = (min(timing[name] for timing in timings) for name in calls)
        kinds = [min(profile[kind] for profile in profiles) for kind in KINDS]
        ratios = (f"{seconds / unit:.2f}" for seconds in [total, *kinds, sum(kinds)])
        print_row(folder.name, *ratios)


if __name__ == "__main__":
    main()
