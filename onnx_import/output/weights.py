"""The weights file: safetensors, written one tensor at a time."""

from __future__ import annotations

import contextlib
import json
import math
import sys
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from pathlib import Path

from onnx_import.codegen.translation import StoredTensor
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.output.key_map import describe
from onnx_import.output.tensor_bytes import byte_pieces

FORMAT_VERSION = 2

CODES = {
    DType.BOOL: "BOOL",
    DType.UINT8: "U8",
    DType.UINT16: "U16",
    DType.UINT32: "U32",
    DType.UINT64: "U64",
    DType.INT8: "I8",
    DType.INT16: "I16",
    DType.INT32: "I32",
    DType.INT64: "I64",
    DType.FLOAT8E4M3FN: "F8_E4M3",
    DType.FLOAT8E4M3FNUZ: "F8_E4M3FNUZ",
    DType.FLOAT8E5M2: "F8_E5M2",
    DType.FLOAT8E5M2FNUZ: "F8_E5M2FNUZ",
    DType.FLOAT8E8M0: "F8_E8M0",
    DType.FLOAT16: "F16",
    DType.BFLOAT16: "BF16",
    DType.FLOAT32: "F32",
    DType.FLOAT64: "F64",
    DType.COMPLEX64: "C64",
}
_ALIGNMENT = 64

# The checksum opens the header, and covers the file with zeros in its own place.
_OPENING = b'{"__metadata__":{"onnx_import.checksum":"'
_BLANK = b"00000000"
_CHECKSUM_AT = 8 + len(_OPENING)


def write_weights(tensors: Sequence[StoredTensor], path: Path) -> None:
    checksum = 0
    with (
        path.open("wb") as file,
        contextlib.closing(_pieces(tensors, _metadata(tensors))) as pieces,
    ):
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
            file.write(piece)
        file.seek(_CHECKSUM_AT)
        file.write(b"%08x" % checksum)


def write_checkpoint(tensors: Mapping[str, TensorData], path: Path) -> None:
    """Without our metadata, since that marks a file as one that may be generated again."""
    stored = [StoredTensor(key, "", data) for key, data in tensors.items()]
    with path.open("wb") as file, contextlib.closing(_pieces(stored, {})) as pieces:
        file.writelines(pieces)


def expected_checksum(tensors: Sequence[StoredTensor]) -> int:
    """The checksum that `write_weights` would record."""
    checksum = 0
    for piece in _pieces(tensors, _metadata(tensors)):
        checksum = zlib.crc32(piece, checksum)
    return checksum


def intact_checksum(path: Path) -> int | None:
    """The file's checksum, or None if it is foreign or has changed since."""
    with path.open("rb") as file:
        start, recorded = file.read(_CHECKSUM_AT), file.read(len(_BLANK))
        if start[8:] != _OPENING:
            return None
        checksum = zlib.crc32(start + _BLANK)
        while piece := file.read(1 << 20):
            checksum = zlib.crc32(piece, checksum)
    return checksum if recorded == b"%08x" % checksum else None


def _nbytes(tensor: StoredTensor) -> int:
    return tensor.data.size * tensor.data.dtype.numpy.itemsize


def _pieces(
    tensors: Sequence[StoredTensor], metadata: dict[str, str]
) -> Generator[memoryview, None, None]:
    # The format allows no gaps, so sizes that keep the alignment go first.
    ordered = sorted(tensors, key=lambda t: -math.gcd(_nbytes(t), _ALIGNMENT))
    yield memoryview(_header(ordered, metadata))
    with _progress(sum(map(_nbytes, ordered))) as advance:
        for tensor in ordered:
            for piece in byte_pieces(tensor.data):
                yield piece
                advance(piece.nbytes)


def _metadata(tensors: Sequence[StoredTensor]) -> dict[str, str]:
    origins = {tensor.key: describe(tensor) for tensor in tensors}
    return {
        "onnx_import.checksum": _BLANK.decode(),
        "onnx_import.format_version": str(FORMAT_VERSION),
        "onnx_import.tensors": json.dumps(origins, separators=(",", ":")),
    }


def _header(tensors: Sequence[StoredTensor], metadata: dict[str, str]) -> bytes:
    entries: dict[str, object] = {"__metadata__": metadata | {"format": "pt"}}
    offset = 0
    for tensor in tensors:
        if tensor.data.dtype not in CODES:
            raise UnsupportedError(
                f"the tensor {tensor.onnx_name!r} is of type {tensor.data.dtype}, "
                "which a safetensors file cannot hold"
            )
        assert tensor.key not in entries, f"two tensors have the key {tensor.key!r}"
        entries[tensor.key] = {
            "dtype": CODES[tensor.data.dtype],
            "shape": [int(size) for size in tensor.data.shape],
            "data_offsets": [offset, offset := offset + int(_nbytes(tensor))],
        }
    text = json.dumps(entries, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % _ALIGNMENT)
    return len(text).to_bytes(8, "little") + text


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[int], object]]:
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(
        total=total, desc="weights", unit="B", unit_scale=True, leave=False, delay=0.5
    ) as bar:
        yield bar.update
