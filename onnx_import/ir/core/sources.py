"""Where in the ONNX file a constant lies, and how it got from there to here."""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Shape, Step


class Source(NamedTuple):
    """A tensor or a list attribute of the file, as it was before any edit or sorting."""

    path: str  # through the protobuf, such as graph.node[3].attribute[0].t
    name: str  # for people
    dtype: DType
    shape: Shape
    part: str = ""  # which file, if the model has several


class Reader(NamedTuple):
    """One input of one node of the file."""

    node: str  # its path
    input: int
    calls: tuple[str, ...] = ()  # the nodes that call the functions it lies in


class Lineage(NamedTuple):
    source: Source
    steps: tuple[Step, ...] = ()
    reader: Reader | None = None  # the first node that took it from there
