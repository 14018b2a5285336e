"""Where a model's external data may lie."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.transforms import Array


@dataclass(frozen=True, slots=True)
class SideFile:
    path: Path  # as the user sees it
    real_path: Path  # with links followed
    size: int

    def read(self, offsets: Sequence[int], length: int) -> Array:
        """`length` bytes from each offset. A memory map would keep its pages resident."""
        data = np.empty((len(offsets), length), np.uint8)
        try:
            with self.real_path.open("rb") as file:
                for offset, run in zip(offsets, data):
                    file.seek(offset)
                    if file.readinto(run.data) < length:
                        raise InvalidModelError(f"{self.path} shrank while in use.")
        except OSError as error:
            raise InvalidModelError(
                f"Cannot read {self.path}: {error.strerror}."
            ) from None
        return data.ravel()


def relative_location(location: str) -> str:
    """`location` as a normalised path that stays below the folder it starts from."""
    relative = posixpath.normpath(location.replace("\\", "/"))
    if relative.partition("/")[0] in ("", "..") or relative[1:3] == ":/":
        raise _outside(location, "has a path that is absolute or leads")
    return relative


def _outside(location: str, how: str) -> InvalidModelError:
    return InvalidModelError(
        f"The external data file {location!r} {how} outside the model's folder, which "
        "is not allowed. Keep a copy in that folder, under a relative location."
    )


class SideFiles:
    """Finds external data files, and keeps a model from reading any other file."""

    def __init__(self, model_path: Path | None) -> None:
        self._model_path = model_path
        self._found: dict[str, SideFile] = {}

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(file.path for file in self._found.values()))

    def find(self, location: str) -> SideFile:
        if location not in self._found:
            try:
                self._found[location] = self._locate(location)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", None) or error
                raise InvalidModelError(
                    f"Cannot read the external data file {location!r}: {reason}."
                ) from None
        return self._found[location]

    def _locate(self, location: str) -> SideFile:
        if self._model_path is None:
            raise InvalidModelError(
                f"The model keeps weights in the external data file {location!r}, but "
                "a ModelProto has no folder to look in. Pass the model's path instead."
            )
        relative = relative_location(location)
        for folder in _folders(self._model_path):
            path = folder / relative
            if os.path.lexists(path):
                break
        else:
            raise InvalidModelError(
                f"The external data file {location!r} is missing. It holds the model's "
                f"weights; download or copy it to {self._model_path.parent / relative}."
            )
        real_path = _real(path)
        allowed = real_path.is_relative_to(_real(folder))
        if not allowed and not _is_cached_blob(real_path, _real(folder)):
            raise _outside(location, "is a link that leads")
        if not real_path.exists():
            raise InvalidModelError(
                f"The external data file {location!r} is a link whose target is "
                "missing. Download it again."
            )
        status = real_path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InvalidModelError(f"External data {location!r} is no regular file.")
        return SideFile(path, real_path, status.st_size)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _folders(model_path: Path) -> list[Path]:
    """The model's folder and, if the model is a link, the folder of its target."""
    if not model_path.is_symlink():
        return [model_path.parent]
    return [model_path.parent, (model_path.parent / model_path.readlink()).parent]


def _is_cached_blob(real_path: Path, folder: Path) -> bool:
    """Whether `folder` is in a Hugging Face snapshot, and `real_path` in its blobs."""
    for repository in (p.parent for p in folder.parents if p.name == "snapshots"):
        if real_path.parent == repository / "blobs":
            return True
        # Newer caches link a repository's blobs on to a store that all of them share.
        is_shared = real_path.parent.parent == repository.parent / "blobs"
        if is_shared and "--" in repository.name:
            return True
    return False
