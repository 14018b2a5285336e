"""Between numpy values and what a generated `forward` takes and gives."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from onnx_import.codegen.dtypes import carrier
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array


def to_torch(value: Any) -> Any:
    if isinstance(value, list):
        return [to_torch(item) for item in value]
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = np.array(value, dtype=carrier(DType.of(value.dtype)).numpy, order="C")
    if array.dtype == object:
        return array
    # torch.from_numpy knows none of ml_dtypes' types.
    bits = array.view(f"i{array.itemsize}") if array.itemsize <= 8 else array
    return torch.from_numpy(bits).view(getattr(torch, array.dtype.name))


def to_numpy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [to_numpy(item) for item in value]
    if isinstance(value, dict):
        return {key: to_numpy(item) for key, item in value.items()}
    return _array(value) if isinstance(value, torch.Tensor) else value


def _array(tensor: torch.Tensor) -> Array:
    if tensor.is_floating_point() and tensor.itemsize <= 2:
        bits = tensor.detach().view(torch.int16 if tensor.itemsize == 2 else torch.int8)
        return bits.numpy().view(str(tensor.dtype).removeprefix("torch."))
    return tensor.numpy(force=True)
