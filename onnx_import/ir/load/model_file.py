"""A loaded model, and access to its tensors."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from onnx import ModelProto, SparseTensorProto, TensorProto

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.extensions import Extensions
from onnx_import.ir.load import hub
from onnx_import.ir.load.parse import parse_file
from onnx_import.ir.load.parts import ModelSource
from onnx_import.ir.load.places import mark_places, place_of
from onnx_import.ir.load.side_files import SideFiles
from onnx_import.ir.load.structure import normalise
from onnx_import.ir.load.tensors import dense_tensor, sparse_tensor


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A valid model whose graphs are sorted and whose default domain is ""."""

    proto: ModelProto
    path: Path | None
    side_files: SideFiles
    extensions: Extensions = Extensions()
    part: str = ""  # its short name, if it is one of a model's several files
    nchwc_block: int | None = None  # which the file does not say itself

    @property
    def name(self) -> str:
        """The file's name, without folders; empty for a model given in memory."""
        return self.path.name if self.path else ""

    @property
    def files(self) -> tuple[Path, ...]:
        """The model file, then the files that hold its external data."""
        return (self.path, *self.side_files.paths) if self.path else ()

    def tensor(
        self, tensor: TensorProto | SparseTensorProto, name: str = ""
    ) -> TensorData:
        """Lazy contents, with the size checked. `name` is for error messages."""
        if isinstance(tensor, SparseTensorProto):
            name, place = name or tensor.values.name, place_of(tensor.values)
            data = sparse_tensor(tensor, name, self.side_files)
        else:
            name, place = name or tensor.name, place_of(tensor)
            data = dense_tensor(tensor, name, self.side_files)
        return data.at(place, name, self.part) if place else data


def open_model(source: ModelSource, part: str = "") -> ModelFile:
    """A model just as it is stored, which may be neither valid nor sorted."""
    if isinstance(source, ModelProto):
        path, proto = None, ModelProto()
        proto.CopyFrom(source)
    else:
        path = hub.resolve(source)
        proto = parse_file(path)
    return ModelFile(proto, path, SideFiles(path), part=part)


def load_model(source: ModelSource, part: str = "") -> ModelFile:
    """Read and check a model. External data is located but not read."""
    file = open_model(source, part)
    mark_places(file.proto)
    for tensor in normalise(file.proto):
        file.tensor(tensor)
    return file
