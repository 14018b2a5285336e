"""forward() on one thread, as a multiple of onnxruntime's time.

Every contender's outputs are checked first. One that is not installed, fails or is
wrong gets a dash.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import statistics
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
import torch._inductor.config

import onnx_import
from benchmarks.plotting import Ratios, plot
from benchmarks.runtime import one_thread_session
from benchmarks.timing import Call, fastest, print_header, print_row
from benchmarks.zoo import CASES, ORIGINALS

Loader = Callable[[Path], Any]


def original(path: Path) -> Any:
    return ORIGINALS[path.parent.name]()


def compiled(path: Path, freezing: bool = False) -> Any:
    """Compiled at once: freezing works only as a global setting, and not as an option."""
    model = torch.compile(onnx_import.load(path), fullgraph=True)
    with torch._inductor.config.patch(freezing=freezing):
        model(*tensors(path.parent, "input"))
    return model


def with_medium_precision(path: Path) -> Any:
    """The setting sends float products to oneDNN. It is global, so each call undoes it."""
    model = onnx_import.load(path)

    def call(*inputs: torch.Tensor) -> Any:
        torch.set_float32_matmul_precision("medium")
        try:
            return model(*inputs)
        finally:
            torch.set_float32_matmul_precision("highest")

    return call


def with_onnx2fx(path: Path) -> Any:
    import onnx2fx

    return onnx2fx.convert(onnx.load(path)).eval()


def with_onnx2pytorch(path: Path) -> Any:
    import onnx2pytorch

    return onnx2pytorch.ConvertModel(onnx.load(path), experimental=True).eval()


LOADERS: dict[str, Loader] = {
    "generated": onnx_import.load,
    "medium": with_medium_precision,
    "compiled": compiled,
    "frozen": functools.partial(compiled, freezing=True),
    "original": original,
    "onnx2fx": with_onnx2fx,
    "onnx2pytorch": with_onnx2pytorch,
}


def tensors(folder: Path, kind: str) -> list[torch.Tensor]:
    files = sorted((folder / "test_data_set_0").glob(f"{kind}_*.pb"))
    return [
        torch.tensor(onnx.numpy_helper.to_array(onnx.load_tensor(f))) for f in files
    ]


def check(result: Any, folder: Path) -> None:
    tolerance = float((folder / "tolerance.txt").read_text())
    results = torch.utils._pytree.tree_leaves(result)
    for actual, expected in zip(results, tensors(folder, "output"), strict=True):
        scale = min(expected.abs().max().item(), 100) * expected.is_floating_point()
        torch.testing.assert_close(actual, expected, rtol=1e-3, atol=tolerance * scale)


def calls_of(folder: Path, loaders: dict[str, Loader]) -> dict[str, Call]:
    path, inputs = folder / "model.onnx", tensors(folder, "input")
    session = one_thread_session(path)
    torch.compiler.reset()
    feed = {info.name: x.numpy() for info, x in zip(session.get_inputs(), inputs)}
    calls: dict[str, Call] = {"onnxruntime": functools.partial(session.run, None, feed)}
    for name, load in loaders.items():
        if name == "original" and folder.name not in ORIGINALS:
            continue
        try:
            with contextlib.redirect_stdout(sys.stderr):
                model = load(path)
                check(model(*inputs), folder)
            calls[name] = functools.partial(model, *inputs)
        except Exception as error:  # another converter may fail in any way
            if name == "generated":
                raise
            print(f"{folder.name}, {name}: {error!r:.100}", file=sys.stderr)
    return calls


def mean_of(name: str, ratios: Ratios) -> str:
    """With the count of models, since not every contender runs them all."""
    found = [row[name] for row in ratios.values() if name in row]
    return f"{statistics.geometric_mean(found):.2f} of {len(found)}" if found else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path, help="the folder that benchmarks.zoo built")
    parser.add_argument("models", nargs="*", default=list(CASES))
    parser.add_argument("--compile", action="store_true", help="add torch.compile")
    parser.add_argument("--plot", type=Path, help="an image file to write")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    skipped = () if arguments.compile else ("compiled", "frozen")
    loaders = {name: load for name, load in LOADERS.items() if name not in skipped}
    print_header("Model", "onnxruntime, ms", *loaders)
    ratios = {}
    for model in arguments.models:
        times = fastest(calls_of(arguments.zoo / model, loaders), rounds=8, repeats=2)
        unit = times.pop("onnxruntime")
        ratios[model] = found = {name: time / unit for name, time in times.items()}
        cells = (f"{found[name]:.2f}" if name in found else "-" for name in loaders)
        print_row(model, f"{unit * 1e3:.3g}" if unit < 1 else round(unit * 1e3), *cells)
    print_row("Geometric mean", "", *(mean_of(name, ratios) for name in loaders))
    if arguments.plot:
        plot(ratios, "forward()", arguments.plot)


if __name__ == "__main__":
    main()
