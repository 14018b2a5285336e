"""Writing the output folder so that nothing is lost."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from onnx_import.errors import OutputError
from onnx_import.options import Options
from onnx_import.output.source import is_generated, is_untouched, with_header
from onnx_import.output.weights import intact_checksum, write_weights
from onnx_import.translation import Translation


class OutputPaths(NamedTuple):
    source: Path
    weights: Path


def output_paths(out_dir: str | os.PathLike[str], name: str) -> OutputPaths:
    folder = Path(out_dir)
    return OutputPaths(folder / f"{name}.py", folder / f"{name}.safetensors")


def write_output(
    translation: Translation,
    out_dir: str | os.PathLike[str],
    name: str,
    *,
    force: bool = False,
    protected: Iterable[Path] = (),
    options: Options | None = None,
) -> OutputPaths:
    """Write both files or neither.

    `protected` files are never replaced; the user's own work only with `force`.
    `options` are recorded in the source, so that `verify` needs no repeat of them.
    """
    folder, targets = Path(out_dir), output_paths(out_dir, name)
    source = with_header(translation.source, options or Options())
    try:
        _refuse_impossible(folder, targets, list(protected))
        if not force:
            _refuse_losing_work(targets)
        with (
            _created(folder),
            tempfile.TemporaryDirectory(prefix=".onnx-import-", dir=folder) as staging,
        ):
            staged = output_paths(staging, name)
            staged.source.write_bytes(source.encode())
            write_weights(translation.tensors, staged.weights)
            _swap_in(staged, targets)
    except OSError as error:
        raise OutputError(
            f"cannot write to {folder}: {error.strerror or error}. Nothing has changed."
        ) from error
    return targets


def _refuse_impossible(
    folder: Path, targets: OutputPaths, protected: list[Path]
) -> None:
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file; the output goes into a folder")
    for target in filter(Path.exists, targets):
        if not target.is_file():
            raise OutputError(f"{target} is in the way, and is not a file")
        if any(path.exists() and target.samefile(path) for path in protected):
            raise OutputError(
                f"{target} is part of the model being converted, which is never "
                "overwritten. Choose another output folder or name."
            )


def _refuse_losing_work(targets: OutputPaths) -> None:
    source, weights = targets
    reasons = []
    if source.exists() and not is_untouched(source):
        edited = is_generated(source)
        what = "has been edited" if edited else "was not written by onnx-import"
        reasons.append(f"{source} {what}")
    if weights.exists() and intact_checksum(weights) is None:
        reasons.append(f"{weights} holds other weights than onnx-import wrote")
    if reasons:
        raise OutputError(
            f"{', and '.join(reasons)}. Choose another output folder or name, "
            "or overwrite with --force (force=True in Python)."
        )


@contextlib.contextmanager
def _created(folder: Path) -> Iterator[None]:
    """Make the folder, and take back what was made if the block fails."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in missing:
            with contextlib.suppress(OSError):
                path.rmdir()
        raise


def _swap_in(staged: OutputPaths, targets: OutputPaths) -> None:
    moves = [
        (new, target, new.with_name(f"{new.name}.old"))
        for new, target in zip(staged, targets)
    ]
    try:
        for new, target, old in moves:
            if os.path.lexists(target):
                os.replace(target, old)
            os.replace(new, target)
    except BaseException:
        for new, target, old in moves:
            if os.path.lexists(old):
                os.replace(old, target)
            elif not new.exists():
                target.unlink()
        raise


def find_output(folder: Path, name: str | None) -> OutputPaths:
    """The generated files in a folder; without a name, the default or the only ones."""
    if name is None:
        names = sorted(
            weights.stem
            for weights in folder.glob("*.safetensors")
            if weights.with_suffix(".py").is_file()
        )
        if len(names) > 1 and Options.name not in names:
            raise OutputError(f"{folder} holds {', '.join(names)}. Choose with --name.")
        name = names[0] if len(names) == 1 else Options.name
    paths = output_paths(folder, name)
    for path in paths:
        if not path.is_file():
            raise OutputError(
                f"{path} does not exist. Run `onnx-import convert` first."
            )
    return paths
