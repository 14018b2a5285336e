"""Generating the models that a project lists in its pyproject.toml."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from onnx_import.errors import OnnxImportError


@contextlib.contextmanager
def ending_the_build() -> Iterator[None]:
    """Exit on a refusal. In an editable install setuptools would ignore an Exception."""
    try:
        yield
    except OnnxImportError as error:
        raise SystemExit(f"onnx-import: {error}") from None
