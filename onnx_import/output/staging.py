"""A place to write in before the output appears, held by one conversion at a time."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

_LOCK = ".onnx-import.lock"
_STAGING = ".onnx-import-underway"
_ANY_STAGING = ".onnx-import-????????"  # version 0.1.0 drew the eight letters at random


@contextlib.contextmanager
def staging_folder(out_dir: Path) -> Iterator[Path]:
    """An empty folder in `out_dir`, once other conversions into it have finished."""
    with _created(out_dir), _locked(out_dir):
        for left_by_a_killed_run in out_dir.glob(_ANY_STAGING):
            shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
        staging = out_dir / _STAGING
        try:
            # Not mkdtemp: on Windows its owner-only access stays with the moved files.
            staging.mkdir()
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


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


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with FileLock(folder / _LOCK):
        try:
            yield
        finally:
            # Safe only while the lock is held: a waiter then starts on a new file.
            # Windows refuses, and there filelock removes the file itself.
            with contextlib.suppress(OSError):
                (folder / _LOCK).unlink()
