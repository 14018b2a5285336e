"""The result of translating a model, before anything is written."""

from __future__ import annotations

from dataclasses import dataclass, field

from onnx_import.ir.core.data import TensorData


@dataclass(frozen=True, slots=True)
class StoredTensor:
    """One entry of the weights file."""

    key: str  # in the state_dict
    onnx_name: str
    data: TensorData  # of a type that torch has; it knows its sources


@dataclass(frozen=True, slots=True)
class Place:
    """Where the generated code computes an ONNX value."""

    module: str  # the submodule's dotted path, empty for the root
    line: int  # counted from 1


@dataclass(frozen=True, slots=True)
class Translation:
    source: str
    tensors: tuple[StoredTensor, ...]
    module_tree: str = ""  # an indented outline, one line a module
    places: dict[str, Place] = field(default_factory=dict)  # by ONNX value name
    classes: dict[str, int] = field(default_factory=dict)  # with their instances
    frozen: dict[str, str] = field(default_factory=dict)  # why each key does not train
