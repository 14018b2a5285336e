"""Where a command may write, so that it loses nothing and leaves no partial file."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from onnx_import.errors import OutputError
from onnx_import.output.staging import staging_folder


@contextlib.contextmanager
def replacing(targets: Sequence[Path], protected: Iterable[Path]) -> Iterator[Path]:
    """A folder to write the targets in. Those that it then holds are moved into place.

    The first names the others, so it goes first and comes last.
    """
    inputs = [path for path in protected if path.exists()]
    for target in filter(Path.exists, targets):
        if not target.is_file():
            raise OutputError(f"{target} is a folder. Give the name of a file.")
        if any(map(target.samefile, inputs)):
            raise OutputError(
                f"{target} is an input, which is never overwritten. Choose another name."
            )
    try:
        with staging_folder(targets[0].parent) as staging:
            yield staging
            written = [target for target in targets if (staging / target.name).exists()]
            if written[1:]:
                targets[0].unlink(missing_ok=True)
            for target in reversed(written):
                os.replace(staging / target.name, target)
    except OSError as error:
        raise OutputError(
            f"cannot write {targets[0]}: {error.strerror or error}"
        ) from error
