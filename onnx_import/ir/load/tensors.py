"""Decoding TensorProto in each of its storage forms. Sizes are checked first."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from onnx import SparseTensorProto, TensorProto, helper

from onnx_import.errors import InvalidModelError, LimitError, UnsupportedError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.limits import MAX_SPARSE_BYTES, MAX_TENSOR_RANK
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import foreign
from onnx_import.ir.load.foreign import ANOTHER_COPY
from onnx_import.ir.load.side_files import SideFile, SideFiles

_FIELD_TYPES = {
    "float_data": np.float32,
    "double_data": np.float64,
    "int32_data": np.int32,
    "int64_data": np.int64,
    "uint64_data": np.uint64,
}
_MAX_ELEMENTS = 2**58  # numpy refuses larger shapes even when they are empty


def element_type(number: int, owner: str) -> DType:
    try:
        return DType(number)
    except ValueError:
        if number <= 0:
            raise InvalidModelError(f"{owner} has no element type.") from None
        raise UnsupportedError(
            f"{owner} has the unknown element type {number}. The file is corrupt, "
            "or needs a newer onnx-import."
        ) from None


def dense_tensor(tensor: TensorProto, name: str, side_files: SideFiles) -> TensorData:
    owner = f"Tensor {name!r}"
    dtype = element_type(tensor.data_type, owner)
    shape = _shape(tensor.dims, owner)
    if tensor.HasField("segment"):
        raise UnsupportedError(f"{owner} is stored in segments.")
    count = math.prod(shape)
    owner += f" ({dtype}, shape {list(shape)})"
    if dtype == DType.STRING:
        read = _strings(tensor, count, owner)
    elif tensor.data_location == TensorProto.EXTERNAL:
        return _external(tensor, dtype, shape, owner, side_files)
    elif stored := len(tensor.raw_data):
        _expect(stored, byte_count(dtype, count), "bytes", owner)

        def read() -> Array:
            return _decode(np.frombuffer(tensor.raw_data, np.uint8), dtype, count)
    else:
        read = _typed(tensor, dtype, count, owner)
    return TensorData(dtype, shape, lambda: read().reshape(shape))


def sparse_tensor(
    tensor: SparseTensorProto, name: str, side_files: SideFiles
) -> TensorData:
    owner = f"Sparse tensor {name!r}"
    shape = _shape(tensor.dims, owner)
    values = dense_tensor(tensor.values, name, side_files)
    dtype, count = values.dtype, math.prod(shape)
    if count * dtype.numpy.itemsize > MAX_SPARSE_BYTES:
        raise LimitError(
            f"{owner} of shape {list(shape)} exceeds the limit of "
            f"{MAX_SPARSE_BYTES:,} bytes for its dense form."
        )
    positions = np.zeros(0, np.int64)
    if values.size:
        indices = dense_tensor(tensor.indices, f"{name} (indices)", side_files)
        positions = _flat_positions(indices, values.size, shape, owner)

    def read() -> Array:
        dense = np.zeros(count, dtype.numpy)
        if dtype == DType.STRING:
            dense[:] = ""
        dense[positions] = values.read().ravel()
        return dense.reshape(shape)

    return TensorData(dtype, shape, read)


def _flat_positions(
    indices: TensorData, count: int, shape: tuple[int, ...], owner: str
) -> Array:
    forms = {(count,): (math.prod(shape),), (count, len(shape)): shape}
    if not indices.dtype.is_integer or not forms.get(indices.shape):
        raise InvalidModelError(
            f"{owner} has {count} values, which its {indices.dtype} indices of shape "
            f"{list(indices.shape)} do not fit."
        )
    coordinates = indices.read().astype(np.int64).reshape(count, -1)
    try:
        positions = np.asarray(
            np.ravel_multi_index(tuple(coordinates.T), forms[indices.shape])
        )
    except ValueError:
        raise InvalidModelError(
            f"{owner} has an index out of range for its shape {list(shape)}."
        ) from None
    if len(np.unique(positions)) < count:
        raise InvalidModelError(f"{owner} has a duplicate index.")
    return positions


def _shape(dims: Sequence[int], owner: str) -> tuple[int, ...]:
    shape = tuple(dims[:])
    if len(shape) > MAX_TENSOR_RANK:
        raise LimitError(
            f"{owner} has {len(shape)} dimensions; the limit is {MAX_TENSOR_RANK}."
        )
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) > _MAX_ELEMENTS:
        raise InvalidModelError(f"{owner} has the impossible shape {list(shape)}.")
    return shape


def byte_count(dtype: DType, count: int) -> int:
    return (count * dtype.bits + 7) // 8


def _expect(stored: int, needed: int, unit: str, owner: str) -> None:
    if stored != needed:
        raise InvalidModelError(
            f"{owner} needs {needed:,} {unit}, but the file gives it {stored:,}. "
            f"The model is corrupt or was saved without its weights. {ANOTHER_COPY}"
        )


def _strings(tensor: TensorProto, count: int, owner: str) -> Callable[[], Array]:
    _expect(len(tensor.string_data), count, "strings", owner)
    try:
        strings = [item.decode() for item in tensor.string_data]
    except UnicodeDecodeError:
        raise InvalidModelError(f"{owner} holds text that is not UTF-8.") from None
    return lambda: np.array(strings, dtype=object)


def _typed(
    tensor: TensorProto, dtype: DType, count: int, owner: str
) -> Callable[[], Array]:
    field = helper.tensor_dtype_to_field(dtype)
    items = getattr(tensor, field)
    packed = dtype.bits in (2, 4)
    needed = byte_count(dtype, count) if packed else count
    _expect(
        len(items), 2 * needed if dtype.numpy.kind == "c" else needed, "values", owner
    )

    def read() -> Array:
        array = np.asarray(items, _FIELD_TYPES[field])
        if dtype == DType.BOOL:
            return array != 0
        if packed:
            return _decode(array.astype(np.uint8), dtype, count)
        if dtype.bits == 6:
            array = array & 0x3F
        if array.itemsize > dtype.numpy.itemsize:  # narrow types are bit patterns
            array = array.astype(f"u{dtype.numpy.itemsize}")
        return array.view(dtype.numpy)

    return read


def external_location(tensor: TensorProto) -> str:
    location = {e.key: e.value for e in tensor.external_data}.get("location")
    if not location or not isinstance(location, str):
        raise InvalidModelError(
            f"Tensor {tensor.name!r} is stored as external data, but has no valid location."
        )
    return location


def _external(
    tensor: TensorProto,
    dtype: DType,
    shape: tuple[int, ...],
    owner: str,
    side_files: SideFiles,
) -> TensorData:
    count = math.prod(shape)
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = external_location(tensor)
    file = side_files.find(location)
    needed = byte_count(dtype, count)
    offset, length = (_extent(entries, key, owner) for key in ("offset", "length"))
    _expect(length or needed, needed, "bytes", owner)
    if offset + needed > file.size:
        raise InvalidModelError(
            f"The external data file {location!r} is too short: it has {file.size:,} "
            f"bytes, and tensor {tensor.name!r} ends at {offset + needed:,}. "
            + _why_short(file)
        )

    return tensor_in_file(file, offset, dtype, shape)


def tensor_in_file(
    file: SideFile, offset: int, dtype: DType, shape: tuple[int, ...]
) -> TensorData:
    count = math.prod(shape)
    needed = byte_count(dtype, count)

    def read() -> Array:
        return _decode(file.read([offset], needed), dtype, count).reshape(shape)

    def read_part(axis: int, start: int, stop: int) -> Array:
        stride = byte_count(dtype, math.prod(shape[axis + 1 :]))
        starts = range(offset + start * stride, offset + needed, shape[axis] * stride)
        part = (*shape[:axis], stop - start, *shape[axis + 1 :])
        data = file.read(starts, (stop - start) * stride)
        return _decode(data, dtype, math.prod(part)).reshape(part)

    is_packed = dtype.bits < 8
    return TensorData(dtype, shape, read, read_part=None if is_packed else read_part)


def _extent(entries: dict[str, str], key: str, owner: str) -> int:
    text = entries.get(key) or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise InvalidModelError(f"{owner} has the invalid external {key} {text!r}.")
    return int(text)


def _why_short(file: SideFile) -> str:
    head = file.read([0], min(file.size, foreign.HEAD_BYTES))
    if found := foreign.by_signature(head.tobytes()):
        return "It is {}. {}".format(*found)
    return "It is truncated or belongs to another model; download it again."


def _decode(data: Array, dtype: DType, count: int) -> Array:
    """The elements in little-endian bytes, where sub-byte types fill low bits first."""
    if dtype == DType.BOOL:
        return data != 0
    if dtype.bits == 6:
        bits = np.unpackbits(data, count=6 * count, bitorder="little")
        data = np.packbits(bits.reshape(count, 6), axis=1, bitorder="little").ravel()
    elif dtype.bits < 8:
        unpacked = np.empty((len(data), 8 // dtype.bits), np.uint8)
        for index, column in enumerate(unpacked.T):
            np.right_shift(data, index * dtype.bits, out=column)
        unpacked &= (1 << dtype.bits) - 1
        data = unpacked.ravel()[:count]
    return data.view(dtype.numpy)
