"""The weights file: safetensors, written one tensor at a time."""

from __future__ import annotations

import contextlib
import json
import math
import sys
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

import numpy as np

from onnx_import.codegen.translation import StoredTensor
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array

FORMAT_VERSION = 1

_CODES = {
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
_BAND_BYTES = 1 << 20
_MOST_READ_BYTES = 1 << 26
_TILE = 16  # columns; measured against 32 to 256
_LEAST_BAND_ROWS = 64

# The checksum opens the header, and covers the file with zeros in its own place.
_OPENING = b'{"__metadata__":{"onnx_import.checksum":"'
_BLANK = b"00000000"
_CHECKSUM_AT = 8 + len(_OPENING)


def write_weights(tensors: Sequence[StoredTensor], path: Path) -> None:
    checksum = 0
    with path.open("wb") as file, contextlib.closing(_pieces(tensors)) as pieces:
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
            file.write(piece)
        file.seek(_CHECKSUM_AT)
        file.write(b"%08x" % checksum)


def expected_checksum(tensors: Sequence[StoredTensor]) -> int:
    """The checksum that `write_weights` would record."""
    checksum = 0
    for piece in _pieces(tensors):
        checksum = zlib.crc32(piece, checksum)
    return checksum


def intact_checksum(path: Path) -> int | None:
    """The file's checksum, or None if it is foreign or has changed since."""
    with path.open("rb") as file:
        start, recorded = file.read(_CHECKSUM_AT), file.read(len(_BLANK))
        if start[8:] != _OPENING:
            return None
        checksum = zlib.crc32(start + _BLANK)
        while piece := file.read(_BAND_BYTES):
            checksum = zlib.crc32(piece, checksum)
    return checksum if recorded == b"%08x" % checksum else None


def _nbytes(tensor: StoredTensor) -> int:
    return tensor.data.size * tensor.data.dtype.numpy.itemsize


def _pieces(tensors: Sequence[StoredTensor]) -> Generator[memoryview, None, None]:
    # The format allows no gaps, so sizes that keep the alignment go first.
    ordered = sorted(tensors, key=lambda t: -math.gcd(_nbytes(t), _ALIGNMENT))
    yield memoryview(_header(ordered))
    with _progress(sum(map(_nbytes, ordered))) as advance:
        for tensor in ordered:
            for array in _read(tensor):
                for band in _bands(array):
                    yield band.reshape(-1).view(np.uint8).data
                    advance(band.nbytes)


def _header(tensors: Sequence[StoredTensor]) -> bytes:
    origins = {
        t.key: {"onnx_name": t.onnx_name, "transforms": list(map(str, t.data.steps))}
        for t in tensors
    }
    entries: dict[str, object] = {
        "__metadata__": {
            "onnx_import.checksum": _BLANK.decode(),
            "onnx_import.format_version": str(FORMAT_VERSION),
            "onnx_import.tensors": json.dumps(origins, separators=(",", ":")),
            "format": "pt",
        }
    }
    offset = 0
    for tensor in tensors:
        if tensor.data.dtype not in _CODES:
            raise UnsupportedError(
                f"the tensor {tensor.onnx_name!r} is of type {tensor.data.dtype}, "
                "which a safetensors file cannot hold"
            )
        assert tensor.key not in entries, f"two tensors have the key {tensor.key!r}"
        entries[tensor.key] = {
            "dtype": _CODES[tensor.data.dtype],
            "shape": [int(size) for size in tensor.data.shape],
            "data_offsets": [offset, offset := offset + int(_nbytes(tensor))],
        }
    text = json.dumps(entries, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % _ALIGNMENT)
    return len(text).to_bytes(8, "little") + text


def _read(tensor: StoredTensor) -> Iterator[Array]:
    data = tensor.data
    for array in map(np.asarray, data.pieces(_MOST_READ_BYTES)):
        shape = (*array.shape[:1], *data.shape[1:]) if data.read_part else data.shape
        promised = (data.dtype.numpy, tuple(shape))
        assert (array.dtype, array.shape) == promised, (
            f"{tensor.key} is {array.dtype}{array.shape}, not {promised}"
        )
        # numpy copies ml_dtypes' elements far slower than integers of their width.
        yield array.view(f"u{array.itemsize}").astype(f"<u{array.itemsize}", copy=False)


def _bands(array: Array) -> Iterator[Array]:
    """Contiguous runs of rows, small enough to stay in the cache until written."""
    if array.size == 0:
        return
    if array.flags.c_contiguous:
        array = array.reshape(-1)
    rows = max(_BAND_BYTES * len(array) // array.nbytes, _LEAST_BAND_ROWS)
    for start in range(0, len(array), rows):
        yield _contiguous(array[start : start + rows])


def _contiguous(band: Array) -> Array:
    if band.ndim != 2 or abs(band.strides[1]) <= abs(band.strides[0]):
        return np.ascontiguousarray(band)
    # A row of a transposed matrix touches a cache line per element. In a narrow
    # tile those lines are still cached when the next row needs them.
    copy = np.empty(band.shape, band.dtype)
    for start in range(0, band.shape[1], _TILE):
        copy[:, start : start + _TILE] = band[:, start : start + _TILE]
    return copy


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
