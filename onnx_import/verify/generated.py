"""Running generated files on numpy values."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from onnx_import.ir.data import Array
from onnx_import.output import import_source
from onnx_import.verify.compare import carrier
from onnx_import.verify.oracle import Feed
from onnx_import.verify.report import brief


class GeneratedFault(Exception):
    """The generated code raised an error. The message names the line."""


class Generated:
    def __init__(self, source: Path, class_name: str, outputs: Sequence[str]) -> None:
        self.source = source
        self._outputs = outputs
        try:
            self._model = getattr(import_source(source), class_name).from_pretrained()
        except Exception as error:
            raise self._fault("does not load", error) from error

    def __call__(self, feed: Feed) -> dict[str, Any]:
        arguments = [to_torch(value) for value in feed.values()]
        try:
            with torch.no_grad():
                result = to_numpy(self._model(*arguments))
        except Exception as error:
            raise self._fault("fails", error) from error
        results = [result] if len(self._outputs) == 1 else result
        if not isinstance(results, list) or len(results) != len(self._outputs):
            count = len(self._outputs)
            raise GeneratedFault(f"{self.source} does not return {count} outputs.")
        return dict(zip(self._outputs, results))

    def _fault(self, what: str, error: Exception) -> GeneratedFault:
        lines = [
            f"\n  {self.source}:{frame.lineno}: {frame.line}"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(self.source.absolute())
        ]
        return GeneratedFault(f"{self.source} {what}: {brief(error)}{''.join(lines)}")


def to_torch(value: Any) -> Any:
    if isinstance(value, list):
        return [to_torch(item) for item in value]
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = np.array(value, dtype=carrier(value.dtype), order="C")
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
