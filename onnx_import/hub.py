"""Models named on the Hugging Face Hub: hf://owner/repo[@revision]/path/model.onnx."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from onnx_import.errors import OnnxImportError, OptionError

REQUIREMENT = "huggingface_hub>=0.30"  # the `hub` extra

_PREFIX = "hf:/"  # pathlib drops the second slash
_ADDRESS = re.compile(
    r"hf://?(?P<repo>[^/@]+/[^/@]+)"
    r"(?:@(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+))?/(?P<file>.*[^/])"
)


def is_hub_address(source: str | os.PathLike[str]) -> bool:
    return os.fspath(source).startswith(_PREFIX)


def resolve(source: str | os.PathLike[str]) -> Path:
    """The local path of a model. One on the Hub is downloaded, with its side files."""
    if not is_hub_address(source):
        return Path(source)
    # The loader imports this module.
    from onnx_import.ir.load.model_file import side_file_locations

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
    for location in side_file_locations(path):
        _download(repo, file.parent / location, commit)
    return path


def _download(repo: str, file: PurePosixPath, revision: str | None) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise OnnxImportError(
            "Reading from the Hugging Face Hub needs huggingface_hub. Install "
            "onnx-import[hub], or in a package build list it in [build-system] requires."
        ) from None
    try:
        return Path(hf_hub_download(repo, str(file), revision=revision))
    except Exception as error:  # its errors, and its HTTP client's, share no base
        raise OnnxImportError(
            f"Cannot download {file} from {repo} on the Hugging Face Hub. Check the "
            f"address; a private or gated model needs `hf auth login`.\n{error}"
        ) from error
