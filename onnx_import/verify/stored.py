"""The user's own inputs: an .npz file, or a test_data_set folder of ONNX's layout."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from onnx_import.errors import OptionError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import protos
from onnx_import.options import suggest
from onnx_import.verify.oracle import Feed

_READERS: dict[str | None, tuple[Any, Any]] = {
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    "map_type": (onnx.MapProto, numpy_helper.to_dict),
}


def read_inputs(path: Path, model: onnx.ModelProto) -> Feed:
    inputs = protos.fed_inputs(model)
    if not path.is_dir():
        return _read_npz(path, inputs)
    feed = _read_folder(path, "input", inputs)
    if feed is None:
        raise OptionError(
            f"{path} must hold one file for each of the model's {len(inputs)} inputs: "
            "input_0.pb, input_1.pb and so on"
        )
    return feed


def read_outputs(path: Path, model: onnx.ModelProto) -> dict[str, Any] | None:
    return _read_folder(path, "output", model.graph.output) if path.is_dir() else None


def _read_folder(
    folder: Path, kind: str, values: Sequence[onnx.ValueInfoProto]
) -> dict[str, Any] | None:
    paths = [folder / f"{kind}_{index}.pb" for index in range(len(values))]
    if not all(path.is_file() for path in paths):
        return None
    return {value.name: _read_value(path, value) for path, value in zip(paths, values)}


def _read_value(path: Path, value: onnx.ValueInfoProto) -> Any:
    message, convert = _READERS.get(
        value.type.WhichOneof("value"), (onnx.TensorProto, numpy_helper.to_array)
    )
    try:
        return convert(message.FromString(path.read_bytes()))
    except (DecodeError, TypeError, ValueError, OSError) as error:
        raise OptionError(
            f"{path} holds no value for {value.name!r}: {error}"
        ) from None


def _read_npz(path: Path, inputs: Sequence[onnx.ValueInfoProto]) -> Feed:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
    except (zipfile.BadZipFile, ValueError, OSError) as error:
        raise OptionError(
            f"cannot read {path}: {error}. Write it with "
            "numpy.savez(path, **{input_name: array}), without object arrays."
        ) from None
    names = [value.name for value in inputs]
    if list(arrays) == [f"arr_{index}" for index in range(len(names))]:
        arrays = dict(zip(names, arrays.values()))
    for name in arrays:
        if name not in names:
            raise OptionError(
                f"{path}: no input is called {name!r}. {suggest(name, names)}"
            )
    feed: Feed = {}
    for value in inputs:
        if value.name in arrays:
            feed[value.name] = _as_declared(arrays[value.name], value)
        elif value.type.HasField("optional_type"):
            feed[value.name] = None
        else:
            raise OptionError(f"{path} has no array for the input {value.name!r}")
    return feed


def _as_declared(array: Array, value: onnx.ValueInfoProto) -> Any:
    """numpy's default float64 and int64 serve for any type that holds their values."""
    kind = protos.tensor_type(value.type)
    if kind is None or not kind.elem_type:
        return array
    dtype = DType(kind.elem_type)
    refusal = OptionError(f"the input {value.name!r} takes {dtype}, not {array.dtype}")
    if (dtype is DType.STRING) != (array.dtype.kind in "US"):
        raise refusal
    if dtype is DType.STRING:
        array = array.astype(str)
    converted = array.astype(dtype.numpy)
    if not dtype.is_float and not np.array_equal(converted, array):
        raise refusal
    return list(converted) if value.type.HasField("sequence_type") else converted
