"""From a file to a ModelProto. The contents decide the form, not the file's name."""

from __future__ import annotations

import re
import shlex
import stat
import textwrap
from collections.abc import Callable
from pathlib import Path

import onnx
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError
from onnx import ModelProto

from onnx_import.errors import InvalidModelError, LimitError
from onnx_import.ir.core.limits import MAX_SUBGRAPH_DEPTH
from onnx_import.ir.load import foreign

_MAX_PROTOBUF_BYTES = 2**31
_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x1f]")


def parse_file(path: Path) -> ModelProto:
    try:
        data = _read(path)
    except FileNotFoundError:
        if path.parts[0] in ("http:", "https:"):
            raise InvalidModelError(
                "The model is given as a URL. Download it first, or name a file on the "
                "Hugging Face Hub as hf://OWNER/REPO/PATH."
            ) from None
        if path.is_symlink():
            raise InvalidModelError(
                f"{path} is a link to {path.readlink()}, which does not exist."
            ) from None
        raise InvalidModelError(f"{path} does not exist.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InvalidModelError(f"Cannot read {path}: {reason}.") from None
    if _CONTROL_CHARACTER.search(data, 0, foreign.HEAD_BYTES):
        return _parse_binary(path, data)
    return _parse_text(path, data)


def _read(path: Path) -> bytes:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        found = ", ".join(str(model) for model in sorted(path.glob("*.onnx"))[:5])
        raise InvalidModelError(
            f"{path} is a directory. Pass the model file{found and ': ' + found}."
        )
    if not stat.S_ISREG(status.st_mode):
        raise InvalidModelError(f"{path} is no regular file. Save the model to one.")
    if status.st_size == 0:
        raise InvalidModelError(f"{path} is empty. {foreign.ANOTHER_COPY}")
    with path.open("rb", buffering=0) as file:
        _refuse_foreign(path, foreign.by_signature(file.read(foreign.HEAD_BYTES)))
        if status.st_size >= _MAX_PROTOBUF_BYTES:
            _refuse_foreign(path, foreign.by_suffix(path))
            raise InvalidModelError(
                f"{path} is larger than the 2 GiB that an ONNX file can hold. "
                "No runtime can open it. Ask its author for a copy that keeps the "
                "weights as external data."
            )
        file.seek(0)
        return file.readall()


def _refuse_foreign(path: Path, found: tuple[str, str] | None) -> None:
    if found:
        kind, remedy = found
        remedy = remedy.replace("{path}", shlex.quote(str(path)))
        raise InvalidModelError(f"{path} is not an ONNX model: it is {kind}. {remedy}")


def _too_deep(path: Path) -> LimitError:
    return LimitError(
        f"{path} is nested too deeply to be read. "
        f"The limit is {MAX_SUBGRAPH_DEPTH} levels of subgraphs."
    )


def _parse_binary(path: Path, data: bytes) -> ModelProto:
    model = ModelProto()
    try:
        model.ParseFromString(data)
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise _too_deep(path) from None
    else:
        if model.HasField("graph"):
            return model
    del model
    _refuse_foreign(path, foreign.by_message(data) or foreign.by_suffix(path))
    if data[0] == 0x08:  # ir_version, the first field of a model
        raise InvalidModelError(
            f"{path} starts like an ONNX model, but has no graph that can be read: it "
            f"is truncated or corrupt ({len(data):,} bytes). {foreign.ANOTHER_COPY}"
        )
    raise InvalidModelError(
        f"{path} is not an ONNX model, or is corrupt. {foreign.ANOTHER_COPY}"
    )


def _parse_text(path: Path, data: bytes) -> ModelProto:
    start = re.sub(rb"(?m)^\s*#.*|^\xef\xbb\xbf", b"", data[:65536]).lstrip()
    parse: Callable[[str], ModelProto]
    if start.startswith(b"{"):
        form, parse = "JSON", _parse_json
    elif re.match(rb"<|\w+\s*\(", start):
        form, parse = "ONNX text", onnx.parser.parse_model
    elif re.match(rb"\w+\s*[:{]", start):
        form, parse = "protobuf text", _parse_textproto
    elif not start:
        raise InvalidModelError(f"{path} is empty, but for blanks or comments.")
    else:
        raise InvalidModelError(
            f"{path} is not an ONNX model: it is text that starts with "
            f"{start[:60].decode(errors='replace')!r}. {foreign.ANOTHER_COPY}"
        )
    try:
        return parse(data.decode("utf-8-sig"))
    except RecursionError:
        raise _too_deep(path) from None
    except Exception as error:  # the parsers have no common error type
        raise InvalidModelError(
            f"{path} looks like {form}, but is no ONNX model in that form, "
            f"or is truncated: {_reason(error)}"
        ) from None


def _reason(error: Exception) -> str:
    """A parser's message without the source line, which may hold a whole tensor."""
    message = error.args[0] if error.args else ""
    text = (
        message.decode(errors="replace") if isinstance(message, bytes) else str(error)
    )
    lines = (line for line in text.splitlines() if not line.startswith("Error context"))
    return textwrap.shorten(" ".join(lines)[:1000], 200)


def _parse_json(text: str) -> ModelProto:
    return json_format.Parse(text, ModelProto())


def _parse_textproto(text: str) -> ModelProto:
    return text_format.Parse(text, ModelProto())
