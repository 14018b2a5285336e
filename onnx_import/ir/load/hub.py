"""Models named on the Hugging Face Hub: hf://owner/repo[@revision]/path/model.onnx."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from onnx_import.errors import OnnxImportError, OptionError
from onnx_import.ir.load.parse import parse_file
from onnx_import.ir.load.side_files import relative_location
from onnx_import.ir.load.structure import normalise
from onnx_import.ir.load.tensors import external_location
from onnx_import.options import is_hub_address

REQUIREMENT = "huggingface_hub>=0.30"  # the `hub` extra

_ADDRESS = re.compile(
    r"hf://?(?P<repo>[^/@]+/[^/@]+)"
    r"(?:@(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+))?/(?P<file>.*[^/])"
)


def resolve(source: str | os.PathLike[str]) -> Path:
    """The local path of a model. One on the Hub is downloaded, with its side files."""
    if not is_hub_address(source):
        return Path(source)
    address = _ADDRESS.fullmatch(os.fspath(source))
    if address is None or ".." in PurePosixPath(address["file"]).parts:
        raise OptionError(
            f"{source} names no file on the Hub. "
            "Write hf://OWNER/REPO/PATH or hf://OWNER/REPO@REVISION/PATH."
        )
    repo, file = address["repo"], PurePosixPath(address["file"])
    path = _download(repo, file, address["revision"] and unquote(address["revision"]))
    # The snapshot is named after its commit; a branch could move between downloads.
    commit = path.parents[len(file.parts) - 1].name
    for location in _side_file_locations(path):
        _download(repo, file.parent / location, commit)
    return path


def _download(repo: str, file: PurePosixPath, revision: str | None) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise OnnxImportError(
            "Reading from the Hugging Face Hub needs huggingface_hub. Install "
            "it with pip, or in a package build list it in [build-system] requires."
        ) from None
    try:
        return Path(hf_hub_download(repo, str(file), revision=revision))
    except Exception as error:  # its errors, and its HTTP client's, share no base
        raise OnnxImportError(
            f"Cannot download {file} from {repo} on the Hugging Face Hub. Check the "
            f"address; a private or gated model needs `hf auth login`.\n{error}"
        ) from error


def _side_file_locations(path: Path) -> list[str]:
    """The files that a model needs, relative to its folder. They need not exist yet."""
    tensors = normalise(parse_file(path))
    return sorted({relative_location(external_location(t)) for t in tensors})
