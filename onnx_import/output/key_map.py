"""Which tensors of the ONNX file each key of a weights file was made from."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from onnx_import.codegen.translation import StoredTensor
from onnx_import.ir.core import quantization  # noqa: F401  (its steps have names too)
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.sources import Lineage, Reader, Source
from onnx_import.ir.core.transforms import Step

Json: TypeAlias = dict[str, Any]


def describe(tensor: StoredTensor) -> Json:
    """A key's entry in the metadata."""
    data = tensor.data
    return {
        "onnx_name": tensor.onnx_name,
        "transforms": [str(step) for step in data.steps],
        "sources": [_lineage_json(lineage) for lineage in data.lineages],
    }


def _lineage_json(lineage: Lineage) -> Json:
    source, steps, reader = lineage
    return {
        **({"part": source.part} if source.part else {}),
        "path": source.path,
        "name": source.name,
        "dtype": str(source.dtype),
        "shape": list(map(int, source.shape)),
        "reader": reader,
        "steps": [
            {"step": type(step).__name__}
            | {name: _field_json(value) for name, value in vars(step).items()}
            for step in steps
        ],
    }


def _field_json(value: Any) -> Any:
    if isinstance(value, DType):
        return str(value)
    if isinstance(value, np.ndarray):
        return None
    if isinstance(value, tuple):
        return [_field_json(item) for item in value]
    if not isinstance(value, TensorData):
        return value.item() if isinstance(value, np.generic) else value
    if value.lineages:
        return _lineage_json(value.lineages[0])
    return {"dtype": str(value.dtype), "values": value.read().tolist()}


def read_lineage(entry: Json, follow: Callable[[Lineage], TensorData]) -> Lineage:
    """`follow` gives the contents of the tensors that a step needs, such as its scales."""

    def field(name: str, value: Any) -> Any:
        if name == "to":
            return _dtype(value)
        if isinstance(value, list):
            return tuple(field("", item) for item in value)
        if not isinstance(value, dict):
            return value
        if "values" in value:
            return TensorData.of(
                np.array(value["values"], _dtype(value["dtype"]).numpy)
            )
        return follow(read_lineage(value, follow))

    steps = tuple(
        Step.kinds[step["step"]](
            **{
                name: field(name, value)
                for name, value in step.items()
                if name != "step"
            }
        )
        for step in entry["steps"]
    )
    source = Source(
        entry["path"],
        entry["name"],
        _dtype(entry["dtype"]),
        tuple(entry["shape"]),
        entry.get("part", ""),
    )
    return Lineage(
        source, steps, entry["reader"] and Reader(*field("", entry["reader"]))
    )


def _dtype(name: str) -> DType:
    return DType[name.upper()]
