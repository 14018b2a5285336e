"""Write an ONNX file without holding its weights a second time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from google.protobuf.message import Message
from onnx import GraphProto, ModelProto, TensorProto, numpy_helper

from onnx_import.errors import LimitError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.load import protos
from onnx_import.ir.load.model_file import ModelFile
from onnx_import.ir.load.tensors import byte_count, external_location
from onnx_import.output.tensor_bytes import byte_pieces

_ALIGNMENT = 4096  # a page, so that runtimes can map external tensors
_COPIED_BYTES = 1 << 24
_DATA_FIELDS = (
    "raw_data",
    "float_data",
    "double_data",
    "int32_data",
    "int64_data",
    "uint64_data",
)
_HERE = "\0"  # the location of a tensor that is already in the new file
_MAX_BYTES = 2**31 - 1


class ModelWriter:
    """Tensors that were external stay so, in one file that is named after the model."""

    def __init__(self, file: ModelFile, path: Path) -> None:
        self._file, self._model, self._path = file, file.proto, path
        self._side_path = side_file_of(path)
        # By id; holding the messages keeps their ids.
        self._initializers = {id(t): t for t in self._model.graph.initializer}
        self._new: dict[int, TensorData] = {}

    @staticmethod
    def is_external(part: object) -> bool:
        return (
            isinstance(part, TensorProto) and part.data_location == TensorProto.EXTERNAL
        )

    def put(self, tensor: TensorProto, data: TensorData) -> None:
        """Give a tensor new contents.

        The main graph's initializers stay as they are, and `data` is read in `finish`.
        """
        if self.is_external(tensor):
            self._store_outside(tensor, _encoded(data))
        elif id(tensor) in self._initializers:
            self._new[id(tensor)] = data
        else:
            raw = b"".join(_encoded(data))
            tensor.CopyFrom(_without_data(tensor))
            tensor.raw_data = raw

    def finish(self) -> None:
        for tensor in protos.all_tensors(self._model):
            if self.is_external(tensor) and external_location(tensor) != _HERE:
                self._store_outside(tensor, self._stored_bytes(tensor))
        for tensor in filter(self.is_external, protos.all_tensors(self._model)):
            tensor.external_data[0].value = self._side_path.name
        with self._path.open("wb") as stream:
            stream.writelines(self._model_pieces())

    def _stored_bytes(self, tensor: TensorProto) -> Iterator[memoryview]:
        data = self._file.tensor(tensor)  # checks the extent
        file = self._file.side_files.find(external_location(tensor))
        start = int({e.key: e.value for e in tensor.external_data}.get("offset") or 0)
        stop = start + _byte_count(data)
        for offset in range(start, stop, _COPIED_BYTES):
            yield file.read([offset], min(_COPIED_BYTES, stop - offset)).data

    def _store_outside(
        self, tensor: TensorProto, pieces: Iterable[bytes | memoryview]
    ) -> None:
        with self._side_path.open("ab") as stream:
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            offset = stream.tell()
            stream.writelines(pieces)
            entries = {
                "location": _HERE,
                "offset": offset,
                "length": stream.tell() - offset,
            }
        del tensor.external_data[:]
        for key, value in entries.items():
            tensor.external_data.add(key=key, value=str(value))

    def _model_pieces(self) -> Iterator[bytes | memoryview]:
        """Protobuf would need several times the model's size to serialize it at once."""
        model, graph = self._model, self._model.graph
        model_head, model_tail = _around(model, ModelProto.GRAPH_FIELD_NUMBER)
        graph_head, graph_tail = _around(graph, GraphProto.INITIALIZER_FIELD_NUMBER)
        tensors = [self._initializer(tensor) for tensor in graph.initializer]
        length = len(graph_head) + sum(size for size, _ in tensors) + len(graph_tail)
        if length > _MAX_BYTES:
            raise LimitError(
                "with its merged weights parted, the model exceeds the 2 GiB of an ONNX "
                "file. Save it with external data first."
            )
        yield model_head + _opening(ModelProto.GRAPH_FIELD_NUMBER, length) + graph_head
        for _, pieces in tensors:
            yield from pieces
        yield graph_tail + model_tail

    def _initializer(
        self, tensor: TensorProto
    ) -> tuple[int, Iterator[bytes | memoryview]]:
        """Its length as a field of the graph, and its bytes."""
        data = self._new.get(id(tensor))
        tensor = _without_data(tensor) if data else tensor
        raw = (
            _opening(TensorProto.RAW_DATA_FIELD_NUMBER, _byte_count(data))
            if data
            else b""
        )
        length = tensor.ByteSize() + len(raw) + (_byte_count(data) if data else 0)
        opening = _opening(GraphProto.INITIALIZER_FIELD_NUMBER, length)

        def pieces() -> Iterator[bytes | memoryview]:
            yield from (opening, tensor.SerializeToString(), raw)
            if data:
                yield from _encoded(data)

        return len(opening) + length, pieces()


def side_file_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.data")


def _without_data(tensor: TensorProto) -> TensorProto:
    fields = {field.name: value for field, value in tensor.ListFields()}
    return TensorProto(**{k: v for k, v in fields.items() if k not in _DATA_FIELDS})


def _byte_count(data: TensorData) -> int:
    return byte_count(data.dtype, data.size)


def _encoded(data: TensorData) -> Iterable[bytes | memoryview]:
    if data.dtype.bits < 8:
        return [numpy_helper.from_array(data.read()).raw_data]
    return byte_pieces(data)


def _around(message: Message, number: int) -> tuple[bytes, bytes]:
    """The fields before and after this one, serialized."""
    kind, fields = type(message), message.ListFields()
    before = kind(
        **{field.name: value for field, value in fields if field.number < number}
    )
    after = kind(
        **{field.name: value for field, value in fields if field.number > number}
    )
    return before.SerializeToString(), after.SerializeToString()


def _opening(number: int, length: int) -> bytes:
    """What precedes a field of `length` bytes: its tag, and the length as a varint."""
    opening = bytearray([number << 3 | 2])
    while length >= 0x80:
        opening.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*opening, length])
