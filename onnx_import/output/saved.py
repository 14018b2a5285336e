"""Reading any safetensors file lazily.

The safetensors package would need torch for bfloat16, and would map the whole file.
"""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import NamedTuple

from onnx_import.errors import WeightsError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.load.side_files import SideFile
from onnx_import.ir.load.tensors import tensor_in_file
from onnx_import.output.weights import CODES

_DTYPES = {code: dtype for dtype, code in CODES.items()}


class Saved(NamedTuple):
    tensors: dict[str, TensorData]  # in the order of the file's header
    metadata: dict[str, str]


def read_saved(path: Path) -> Saved:
    file = SideFile(path, path, path.stat().st_size)
    try:
        with path.open("rb") as stream:
            length = min(int.from_bytes(stream.read(8), "little"), file.size)
            header = json.loads(stream.read(length))
        metadata, tensors = header.pop("__metadata__", None) or {}, {}
        for key, entry in header.items():
            dtype, shape = _DTYPES[entry["dtype"]], tuple(entry["shape"])
            start, stop = (8 + length + offset for offset in entry["data_offsets"])
            if (
                stop > file.size
                or stop - start != math.prod(shape) * dtype.numpy.itemsize
            ):
                raise ValueError(f"the data of {key!r} is cut short")
            tensors[key] = tensor_in_file(file, start, dtype, shape)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise WeightsError(
            f"{path} is no safetensors file, or is damaged: {error}"
        ) from None
    return Saved(tensors, metadata)
