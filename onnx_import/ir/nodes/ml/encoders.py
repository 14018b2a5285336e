"""Categories, labels and maps."""

from __future__ import annotations

import numpy as np

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.core.types import MapType, SequenceType, TensorType
from onnx_import.ir.nodes.rare.strings import with_last_axis
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

ML = "ai.onnx.ml"
_SUFFIXES = {"strings": DType.STRING, "int64s": DType.INT64, "floats": DType.FLOAT32}


def read_list(raw: RawNode, name: str, dtype: DType) -> Array:
    """A list attribute as an array, which is empty if the node has none."""
    is_text = dtype is DType.STRING
    read = raw.strings if is_text else raw.floats if dtype.is_float else raw.ints
    return np.array(read(name, ()), dtype.numpy)


def read_variant(raw: RawNode, template: str, **suffixes: DType) -> Array:
    """The list that is set, among those whose names differ in the element type."""
    names = {template.format(key): t for key, t in (suffixes or _SUFFIXES).items()}
    lists = [read_list(raw, name, dtype) for name, dtype in names.items()]
    found = [array for array in lists if len(array)]
    if len(found) != 1:
        raise InvalidModelError(f"it needs exactly one of {', '.join(names)}")
    return found[0]


class Locate(Node):
    """The position of each element among `keys`, or their number if it is none of them."""

    x: Value
    keys: Array  # distinct

    def infer(self) -> TensorType:
        if DType.of(self.keys.dtype) is not self.x.dtype:
            raise InvalidModelError(f"its keys do not have the type of {self.x!r}")
        return TensorType(DType.INT64, self.x.shape)


class Pick(Node):
    """`table[index]` for a vector of numbers or strings."""

    table: Value
    index: Value

    @property
    def gives_new_tensor(self) -> bool:
        return bool(self.index.rank)

    def fold(self) -> Value | None:
        table = self.table.array
        if table is None or table.dtype != np.int64:
            return None
        return self.index if (table == np.arange(len(table))).all() else None

    def infer(self) -> TensorType:
        return TensorType(self.table.dtype, self.index.shape)


def pick(raw: RawNode, table: Array, index: Value) -> Value:
    return raw.add(Pick(table=Value.of(TensorData.of(table)), index=index))


def _encode(raw: RawNode, keys: Array, values: Array, default: object) -> Value:
    """The first of equal keys counts."""
    if len(keys) != len(values):
        raise InvalidModelError(f"it has {len(keys)} keys for {len(values)} values")
    first = np.sort(np.unique(keys, return_index=True)[1])
    position = raw.add(Locate(x=raw.input(0), keys=keys[first]))
    table = np.append(values[first], np.array(default, values.dtype))
    return pick(raw, table, position)


def _default(raw: RawNode, values: Array) -> object:
    dtype = DType.of(values.dtype)
    raw.ignore("default_string", "default_int64", "default_float")
    if dtype is DType.STRING:
        return raw.string("default_string")
    return raw.float("default_float") if dtype.is_float else raw.int("default_int64")


def _map_categories(raw: RawNode, strings: Array, numbers: Array) -> Value:
    is_text = raw.input(0).dtype is DType.STRING
    keys, values = (strings, numbers) if is_text else (numbers, strings)
    # Here the last of equal keys counts.
    return _encode(raw, keys[::-1], values[::-1], _default(raw, values))


@builder("CategoryMapper", domain=ML)
def category_mapper(raw: RawNode) -> Value:
    strings = read_list(raw, "cats_strings", DType.STRING)
    return _map_categories(raw, strings, read_list(raw, "cats_int64s", DType.INT64))


@builder("LabelEncoder", domain=ML, until=1)
def class_encoder(raw: RawNode) -> Value:
    strings = read_list(raw, "classes_strings", DType.STRING)
    return _map_categories(raw, strings, np.arange(len(strings)))


@builder("LabelEncoder", domain=ML, since=2)
def label_encoder(raw: RawNode) -> Value:
    keys, values = (
        raw.tensor(f"{part}_tensor").read().ravel()
        if raw.has(f"{part}_tensor")
        else read_variant(raw, part + "_{}")
        for part in ("keys", "values")
    )
    default = _default(raw, values)
    if raw.has("default_tensor"):
        default = raw.tensor("default_tensor").read().item()
    return _encode(raw, keys, values, default)


class OneHotCategory(Node):
    position: Value
    count: int
    allows_unknown: bool  # a position of `count` gives zeros instead of an error

    def infer(self) -> TensorType:
        return with_last_axis(self.position, DType.FLOAT32, self.count)


@builder("OneHotEncoder", domain=ML)
def one_hot_encoder(raw: RawNode) -> OneHotCategory:
    """Limits: a category that is listed twice is refused."""
    x, keys = raw.input(0), read_variant(raw, "cats_{}")
    if len(np.unique(keys)) < len(keys):
        raise UnsupportedError("it lists a category twice")
    if x.dtype is not DType.STRING:
        x = raw.op("Cast", x, to=DType.INT64)
    return OneHotCategory(
        position=raw.add(Locate(x=x, keys=keys)),
        count=len(keys),
        allows_unknown=raw.flag("zeros"),
    )


class ZipMap(Node):
    x: Value
    labels: Array

    def infer(self) -> SequenceType:
        key = DType.of(self.labels.dtype)
        return SequenceType(MapType(key, TensorType(DType.FLOAT32, ())))


@builder("ZipMap", domain=ML)
def zip_map(raw: RawNode) -> ZipMap:
    return ZipMap(
        x=as_rows(raw, raw.input(0)), labels=read_variant(raw, "classlabels_{}")
    )


def as_rows(raw: RawNode, x: Value) -> Value:
    """A matrix as it is, and a vector as a matrix with one row."""
    if x.rank is None:
        return raw.op("Flatten", x, axis=-1)
    if x.rank not in (1, 2):
        raise InvalidModelError(f"{x!r} must be a vector or a matrix")
    return x if x.rank == 2 else raw.op("Unsqueeze", x, constant([0]))


class MapToRow(Node):
    """The values for `keys`, with zero or "" for those that the map lacks."""

    map: Value
    keys: Array | range | None  # None: the map's own, in order
    to: DType
    fill: str | float

    def infer(self) -> TensorType:
        return TensorType(self.to, (1, None if self.keys is None else len(self.keys)))


def item_dtype(value: Value) -> DType:
    if not (
        isinstance(value.type, MapType) and isinstance(value.type.value, TensorType)
    ):
        raise InvalidModelError(f"{value!r} must be a map of numbers or strings")
    return value.type.value.dtype


@builder("DictVectorizer", domain=ML)
def dict_vectorizer(raw: RawNode) -> MapToRow:
    keys = read_variant(raw, "{}_vocabulary", string=DType.STRING, int64=DType.INT64)
    to = item_dtype(raw.input(0))
    fill = "" if to is DType.STRING else 0
    return MapToRow(map=raw.input(0), keys=keys, to=to, fill=fill)


@builder("CastMap", domain=ML)
def cast_map(raw: RawNode) -> MapToRow:
    types = {
        "TO_FLOAT": DType.FLOAT32,
        "TO_INT64": DType.INT64,
        "TO_STRING": DType.STRING,
    }
    to, keys = types[raw.choice("cast_to", *types)], range(raw.int("max_map"))
    is_sparse = raw.choice("map_form", "DENSE", "SPARSE") == "SPARSE"
    return MapToRow(
        map=raw.input(0),
        keys=keys if is_sparse else None,
        to=to,
        fill="0.f" if to is DType.STRING else 0,
    )
