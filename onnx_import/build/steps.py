"""Bringing a target up to date, or telling how it is stale.

A target is always translated and compared. That also notices a change of side files,
of a plugin or of onnx-import itself, which timestamps would miss.
"""

from __future__ import annotations

import difflib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from onnx_import.build.config import Target
from onnx_import.codegen.translation import Translation
from onnx_import.convert import paths_of, prepare_parts, translate
from onnx_import.errors import blaming
from onnx_import.ir.load import load_model
from onnx_import.ir.load.parts import parts_of
from onnx_import.output import write_output
from onnx_import.output.source import read_source, with_header
from onnx_import.output.weights import expected_checksum, intact_checksum


def build_target(
    target: Target, *, force: bool = False, say: Callable[[str], object] = warnings.warn
) -> bool:
    """Write the target's files unless they are current, and say whether it did."""
    with blaming(target.models[0]):
        files = prepare_parts(target.models, target.options)
        translation = translate(files, target.options)
    if not any(_differences(target, translation)):
        return False
    write_output(
        translation,
        target.out_dir,
        target.options.name,
        force=force,
        protected=paths_of(files),
        options=target.options,
        say=say,
    )
    return True


def staleness(target: Target) -> list[str]:
    """Lines that show what building would change."""
    with blaming(target.models[0]):
        files = prepare_parts(target.models, target.options)
        return list(_differences(target, translate(files, target.options)))


def _differences(target: Target, translation: Translation) -> Iterator[str]:
    source, weights = target.paths
    name = shown(source)
    if source.is_file():
        old, new = read_source(source), with_header(translation.source, target.options)
        yield from difflib.unified_diff(
            old.split("\n"), new.split("\n"), name, f"{name} (generated)", lineterm=""
        )
    else:
        yield f"{name} is missing"
    if not weights.is_file():
        yield f"{shown(weights)} is missing"
    elif intact_checksum(weights) != expected_checksum(translation.tensors):
        yield f"{shown(weights)} differs from the model's weights"


def source_files(targets: Iterable[Target], root: Path) -> list[str]:
    """What an sdist must hold for its wheel to be built, relative to `root`."""
    files: list[Path] = []
    for target in targets:
        for model in parts_of(target.models).values():
            if isinstance(model, Path):
                files += load_model(model).files
        files += [Path(p) for p in target.options.plugins if p.endswith(".py")]
    return inside(root, files)


def inside(root: Path, paths: Iterable[Path]) -> list[str]:
    """Those of the paths that lie in `root`, relative to it and with forward slashes."""
    # os.path.relpath raises for a path on another Windows drive.
    absolute = {Path(os.path.abspath(path)) for path in paths}
    within = (path for path in absolute if path.is_relative_to(root))
    return sorted(path.relative_to(root).as_posix() for path in within)


def shown(path: Path) -> str:
    """For a message: relative if it lies in the current folder."""
    relative = inside(Path.cwd(), [path])
    return relative[0] if relative else str(path)
