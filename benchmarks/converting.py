"""Time and memory of `onnx-import convert`: real models, long graphs and a large file.

The floor is a process that only loads the file and writes its weights back.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Usage, print_header, print_row, run_python

FLOOR = """import onnx, sys
tensors = onnx.load(sys.argv[1]).graph.initializer
open(sys.argv[2], "wb").writelines(tensor.raw_data for tensor in tensors)"""


def convert(model: Path, scratch: Path) -> Usage:
    return run_python(
        "-m", "onnx_import", "convert", model, "-o", scratch / "out", "--force"
    )


def real_models(zoo: Path, scratch: Path) -> None:
    print_header("Model", "Seconds", "Against the floor", "Peak MB", "Lines")
    for model in sorted(zoo.glob("*/model.onnx")):
        runs = [
            (convert(model, scratch), run_python("-c", FLOOR, model, scratch / "copy"))
            for _ in range(3)
        ]
        ours, floor = map(min, zip(*runs))
        lines = (scratch / "out" / "model.py").read_text().count("\n")
        ratio = ours.seconds / floor.seconds
        print_row(
            model.parent.name,
            f"{ours.seconds:.1f}",
            f"{ratio:.1f}",
            round(ours.megabytes),
            lines,
        )


def synthetic_models(scratch: Path) -> None:
    print_header("Model", "Seconds", "Peak MB")
    for title, *arguments in [
        ("10,000 nodes in named blocks", 2_500, 4, "named"),
        ("100,000 nodes in named blocks", 25_000, 4, "named"),
        ("10,000 nodes without names", 2_500, 4, "bare"),
        ("100,000 nodes without names", 25_000, 4, "bare"),
        ("5.4 GB of external data", 20, 8192, "named"),
    ]:
        # In a process of its own: a child's peak memory starts from its parent's.
        run_python("-m", "benchmarks.synthetic", scratch / "model.onnx", *arguments)
        usage = convert(scratch / "model.onnx", scratch)
        print_row(title, f"{usage.seconds:.1f}", round(usage.megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "zoo", type=Path, nargs="?", help="the folder that benchmarks.zoo built"
    )
    zoo = parser.parse_args().zoo
    with tempfile.TemporaryDirectory() as scratch:
        if zoo:
            real_models(zoo, Path(scratch))
        else:
            synthetic_models(Path(scratch))
            subprocess.run([sys.executable, "-m", "benchmarks.growth"], check=True)


if __name__ == "__main__":
    main()
