"""What is translated, and the result before anything is written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from onnx_import.ir.analysis.built_in_sizes import BuiltInSize
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.graph import MainGraph


@dataclass(frozen=True, slots=True)
class Part:
    """One file of a model."""

    graph: MainGraph
    file_name: str
    name: str = ""  # empty if it is the only one
    built_in: Sequence[BuiltInSize] = ()  # the input sizes that its method must check


def method_of(part: str) -> str:
    """The method of the generated class that does what this file does."""
    return f"run_{part}" if part else "forward"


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
    # By the name of the part, and then of the ONNX value.
    places: dict[str, dict[str, Place]] = field(default_factory=dict)
    classes: dict[str, int] = field(default_factory=dict)  # with their instances
    frozen: dict[str, str] = field(default_factory=dict)  # why each key does not train
