"""Time and memory of `onnx-import update` against `convert`, with every float changed."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import print_header, print_row, run_python

# In a process of its own: a child's peak memory starts from its parent's.
TUNE = """import sys
from safetensors.torch import save_file
from onnx_import.output import import_source
model = import_source(sys.argv[1]).Model.from_pretrained()
for weight in model.parameters():
    weight.data *= 1.05
save_file(model.state_dict(), sys.argv[2])"""
QUANTIZED = ("minilm_int8", "minilm_q4")


def measure(title: str, model: Path, *flags: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        out, tuned, new = (Path(name, part) for part in ("out", "tuned", "new.onnx"))
        command = ("-m", "onnx_import")
        convert = run_python(*command, "convert", model, "-o", out, *flags)
        run_python("-c", TUNE, out / "model.py", tuned)
        update = run_python(
            *command, "update", model, out, "--weights", tuned, "-o", new
        )
    ratios = (f"{ours / theirs:.1f}" for ours, theirs in zip(update, convert))
    print_row(title, f"{update.seconds:.1f}", round(update.megabytes), *ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that benchmarks.zoo built")
    parser.add_argument(
        "names", nargs="*", help="models in it, or `large`; by default all"
    )
    arguments = parser.parse_args()
    names = arguments.names or [
        *sorted(p.name for p in arguments.zoo.iterdir()),
        "large",
    ]
    print_header(
        "Model", "Seconds", "Peak MB", "Time against convert", "Memory against convert"
    )
    for name in names:
        if name != "large":
            flags = ["--dequantize"] if name in QUANTIZED else []
            measure(
                " ".join([name, *flags]), arguments.zoo / name / "model.onnx", *flags
            )
            continue
        with tempfile.TemporaryDirectory() as scratch:
            model = Path(scratch, "model.onnx")
            run_python("-m", "benchmarks.synthetic", model, 10, 8192, "named")
            measure("2.7 GB of external data", model)


if __name__ == "__main__":
    main()
