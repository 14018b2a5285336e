"""A row for each model, with a mark for each contender's time against onnxruntime's."""

from __future__ import annotations

from pathlib import Path

Ratios = dict[str, dict[str, float]]  # by model, then by contender

MARKERS = {
    "generated": "o",
    "medium": "^",
    "compiled": "D",
    "frozen": "s",
    "original": "|",
    "onnx2fx": "x",
    "onnx2pytorch": "+",
}


def plot(ratios: Ratios, timed: str, file: Path) -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(8, 0.3 * len(ratios) + 1.2), layout="tight")
    for index, (name, marker) in enumerate(MARKERS.items()):
        rows = {
            row: found[name]
            for row, found in enumerate(ratios.values())
            if name in found
        }
        if rows:
            times, color = list(rows.values()), f"C{index}"
            axes.scatter(times, list(rows), 50, color, label=name, marker=marker)
    axes.axvline(1, color="gray", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.set_ylim(len(ratios) - 0.5, -0.5)
    axes.grid(axis="y", alpha=0.3)
    axes.set_xlabel(f"time of {timed} against onnxruntime's, one thread")
    axes.legend()
    figure.savefig(file, dpi=110)
