"""Writing the output folder so that nothing is lost."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from onnx_import.codegen.translation import Translation
from onnx_import.errors import OutputError
from onnx_import.options import Options
from onnx_import.output.record import keep_record
from onnx_import.output.source import is_generated, is_untouched, with_header
from onnx_import.output.staging import staging_folder
from onnx_import.output.weights import intact_checksum, write_weights

_REMEDY = (
    "Choose another output folder or name, "
    "or overwrite with --force (force=True in Python)."
)


class OutputPaths(NamedTuple):
    source: Path
    weights: Path


class _State(NamedTuple):
    """What shows a change of the two files."""

    source: bytes | None
    weights: tuple[int, int] | None  # size and time; reading them again would be slow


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
    say: Callable[[str], object] = warnings.warn,
) -> OutputPaths:
    """Write both files or neither.

    `protected` files are never replaced; the user's own work only with `force`.
    `options` are recorded in the source, so that `verify` needs no repeat of them.
    `say` tells the user if the keys are not those of the output that this replaces.
    """
    folder, targets = Path(out_dir), output_paths(out_dir, name)
    source = with_header(translation.source, options or Options())
    try:
        _refuse_impossible(folder, targets, list(protected))
        with staging_folder(folder) as staging:
            checked = None
            if not force:
                checked = _state(targets)
                _refuse_losing_work(targets)
            staged = output_paths(staging, name)
            staged.source.write_bytes(source.encode())
            write_weights(translation.tensors, staged.weights)
            if record := keep_record(targets.weights, translation.tensors, staging):
                record = record.replace(folder / record.name)
            _swap_in(staged, targets, checked)
    except OSError as error:
        raise OutputError(
            f"cannot write to {folder}: {error.strerror or error}. Nothing has changed."
        ) from error
    if record:
        say(
            f"The keys of {targets.weights} have changed. To use a checkpoint that has "
            f"the earlier ones, keep {record} and run:\n"
            f"    onnx-import migrate {record} {folder} --weights FILE -o NEW_FILE"
        )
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
        raise OutputError(f"{', and '.join(reasons)}. {_REMEDY}")


def _state(paths: OutputPaths) -> _State:
    source = paths.source.read_bytes() if paths.source.exists() else None
    if not paths.weights.exists():
        return _State(source, None)
    status = paths.weights.stat()
    return _State(source, (status.st_size, status.st_mtime_ns))


def _swap_in(staged: OutputPaths, targets: OutputPaths, checked: _State | None) -> None:
    """Replace the targets, unless they are no longer as they were `checked`."""
    aside = OutputPaths(*(path.with_name(f"{path.name}.old") for path in staged))
    try:
        if checked is not None:
            _refuse_changed(targets, checked)
        # Both leave before either arrives, so that a kill cannot leave a mixed pair.
        for target, old in zip(targets, aside):
            if os.path.lexists(target):
                os.replace(target, old)
        for new, target in zip(staged, targets):
            os.replace(new, target)
    except BaseException:
        for new, target in zip(staged, targets):
            if not new.exists():
                target.unlink()
        for target, old in zip(targets, aside):
            if os.path.lexists(old):
                os.replace(old, target)
        raise


def _refuse_changed(targets: OutputPaths, checked: _State) -> None:
    for target, before, now in zip(targets, checked, _state(targets)):
        if now is not None and now != before:
            raise OutputError(f"{target} was changed during the conversion. {_REMEDY}")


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
