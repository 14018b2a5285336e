"""The bytes of a tensor, a little at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

import numpy as np

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.transforms import Array

_BAND_BYTES = 1 << 20


_MOST_READ_BYTES = 1 << 26


_TILE = 16  # columns; measured against 32 to 256


_LEAST_BAND_ROWS = 64


def byte_pieces(data: TensorData) -> Iterator[memoryview]:
    """The elements in order and little-endian, with a byte or more for each."""
    for array in _read(data):
        for band in _bands(array):
            yield band.reshape(-1).view(np.uint8).data


def fingerprint(data: TensorData) -> str:
    """Equal for tensors of one type and shape if, and in practice only if, they are."""
    digest = hashlib.sha1(usedforsecurity=False)
    for piece in byte_pieces(data):
        digest.update(piece)
    return digest.hexdigest()


def is_equal(first: TensorData, second: TensorData) -> bool:
    """Bit for bit, for tensors of one type and shape. It stops at the first difference."""
    theirs, rest = byte_pieces(second), b""
    for piece in map(bytes, byte_pieces(first)):
        while len(rest) < len(piece):
            rest += next(theirs)
        if not rest.startswith(piece):
            return False
        rest = rest[len(piece) :]
    return True


def _read(data: TensorData) -> Iterator[Array]:
    for array in map(np.asarray, data.pieces(_MOST_READ_BYTES)):
        shape = (*array.shape[:1], *data.shape[1:]) if data.read_part else data.shape
        promised = (data.dtype.numpy, tuple(shape))
        assert (array.dtype, array.shape) == promised, (
            f"a tensor is {array.dtype}{array.shape}, not {promised}"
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
