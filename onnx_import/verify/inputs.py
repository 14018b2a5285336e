"""Seeded input values that are valid for a model."""

from __future__ import annotations

import collections
import enum
import math
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify.oracle import Feed
from onnx_import.verify.report import CannotCheck

Shapes = Mapping[str, tuple[int, ...]]

# Operators whose result holds the values of their first input.
_CARRIERS = {
    *("Cast", "CastLike", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"),
    *("Transpose", "Slice", "Split", "Expand", "Tile", "Pad", "Gather"),
}
# Operator -> the position of each index input, and that of the table which it indexes.
_LOOKUPS = {
    "Gather": {1: 0},
    "GatherElements": {1: 0},
    "GatherBlockQuantized": {1: 2},  # the scales, since tied codes are reshaped
    "ScatterElements": {1: 0},
    "EmbedLayerNormalization": {0: 2, 1: 4, 8: 3},
}
_COMPARISONS = {"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"}
_WORDS = ["the", "Quick", "brown fox", "12", "über"]
_SEQUENCE_LENGTH = 3
_MOST_SETTING_SIZE = 16  # a larger input is data, not counts or sizes


class Style(enum.Enum):
    """How values are drawn. A later style suits more models and shows less."""

    WIDE = enum.auto()
    POSITIVE = enum.auto()  # for Log, Sqrt and the like; free integers are one
    ZERO = enum.auto()  # free integers are zero


class InputMaker:
    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self._inputs = protos.fed_inputs(file.proto)
        self._constants = protos.constants(file.proto)
        self._users = collections.defaultdict(list)
        for node in protos.all_nodes(file.proto):
            for position, name in enumerate(node.input):
                self._users[name].append((node, position))
        self._switches = {
            value.name: settings
            for value in self._inputs
            if (settings := self._settings(value))
        }

    @property
    def has_switches(self) -> bool:
        """Whether a single value, such as a sample rate, may choose between branches."""
        return bool(self._switches)

    def feed(
        self, shapes: Shapes, style: Style, *, flipped: bool = False, draw: int = 0
    ) -> Feed:
        feed = {}
        for value in self._inputs:
            shape = shapes[value.name]
            seed = zlib.crc32(value.name.encode(), draw)
            rng = np.random.default_rng([seed, *shape])
            feed[value.name] = self._value(value.name, value.type, shapes, style, rng)
            if value.name in self._switches:
                feed[value.name].fill(self._switches[value.name][flipped])
        return feed

    def _value(
        self,
        name: str,
        kind: onnx.TypeProto,
        shapes: Shapes,
        style: Style,
        rng: np.random.Generator,
    ) -> Any:
        match kind.WhichOneof("value"):
            case "tensor_type" if kind.tensor_type.elem_type:
                dtype = DType(kind.tensor_type.elem_type)
                values = self._tensor(name, dtype, shapes, style, rng)
                return np.array(values).astype(dtype.numpy)
            case "optional_type":
                return self._value(
                    name, kind.optional_type.elem_type, shapes, style, rng
                )
            case "sequence_type":
                item = kind.sequence_type.elem_type
                count = range(_SEQUENCE_LENGTH)
                return [self._value(name, item, shapes, style, rng) for _ in count]
            case "map_type":
                is_text = kind.map_type.key_type == DType.STRING
                keys = self._vocabulary() if is_text else range(_SEQUENCE_LENGTH)
                item = kind.map_type.value_type
                return {
                    k: self._value(name, item, shapes, style, rng).item() for k in keys
                }
        raise CannotCheck(f"the input {name!r} has no usable type. Give --inputs.")

    def _tensor(
        self,
        name: str,
        dtype: DType,
        shapes: Shapes,
        style: Style,
        rng: np.random.Generator,
    ) -> Array:
        shape = shapes[name]
        if dtype is DType.STRING:
            return rng.choice(np.array(self._vocabulary(), dtype=object), shape)
        if "mask" in name.lower() and (len(shape) == 2 or not dtype.is_float):
            return _padding_mask(shape, style)
        if dtype is DType.BOOL:
            return rng.integers(0, 2, shape)
        if dtype.is_integer:
            return self._integers(name, dtype, shapes, style, rng)
        is_setting = math.prod(shape) <= _MOST_SETTING_SIZE
        if is_setting and self.is_divisor(name):
            return rng.uniform(0.8, 1.25, shape)  # a speed near 0 never finishes
        if style is not Style.WIDE:
            return rng.uniform(0.1, 0.9, shape)
        return rng.standard_normal(shape)

    def _integers(
        self,
        name: str,
        dtype: DType,
        shapes: Shapes,
        style: Style,
        rng: np.random.Generator,
    ) -> Array:
        shape = shapes[name]
        most = 2 ** min(dtype.bits - (not dtype.is_unsigned), 31)
        bound = min(self._table_sizes(name, shapes), default=None)
        if "position" in name.lower() and shape:
            positions = np.arange(shape[-1]) % min(bound or most, most)
            return np.broadcast_to(positions, shape)
        if bound:
            return rng.integers(0, min(bound, most), shape)
        if style is not Style.WIDE:
            return np.full(shape, int(style is Style.POSITIVE))
        padded = next((s for s in shapes.values() if len(s) >= 2), None)
        if re.search("len(gth)?s?$", name.lower()) and len(shape) == 1 and padded:
            steps = padded[1] if padded[0] == shape[0] else padded[0]
            return np.maximum(steps - np.arange(shape[0]), 1)
        # Never zero: an integer division by it can kill the process.
        if math.prod(shape) > _MOST_SETTING_SIZE:
            return rng.integers(1, min(256, most), shape)
        return np.resize(rng.permutation(np.arange(1, min(5, most))), shape)

    def is_divisor(self, name: str) -> bool:
        return ("Div", 1) in ((node.op_type, i) for node, i in self._uses(name))

    def compared_with(self, name: str) -> list[float]:
        """The least and the greatest of each constant that the input is held against."""
        bounds = []
        for node, position in self._uses(name):
            if node.op_type in _COMPARISONS:
                other = self._constants.get(node.input[1 - position])
                if other is not None and math.prod(other.dims):
                    values = self._file.tensor(other).read()
                    bounds += [float(values.min()), float(values.max())]
        return bounds

    def _uses(self, name: str) -> Iterator[tuple[onnx.NodeProto, int]]:
        """Each node that receives the input's values, and at which position."""
        waiting, seen = [name], {name}
        while waiting:
            for node, position in self._users[waiting.pop()]:
                yield node, position
                if (
                    (node.op_type in _CARRIERS and position == 0)
                    or (node.op_type == "Where" and position > 0)
                    or node.op_type == "Concat"
                ):
                    waiting += [out for out in node.output if out not in seen]
                    seen.update(node.output)

    def _table_sizes(self, name: str, shapes: Shapes) -> Iterator[int]:
        for node, position in self._uses(name):
            table = _LOOKUPS.get(node.op_type, {}).get(position)
            if table is None:
                continue
            source = node.input[table]
            stored = self._constants.get(source)
            shape = shapes.get(source) if stored is None else stored.dims
            axis = protos.int_attribute(node, "axis")
            if shape and -len(shape) <= axis < len(shape):
                yield shape[axis]

    def _settings(self, value: onnx.ValueInfoProto) -> tuple[int, int] | None:
        """Two values for a single flag or number on which the model may branch."""
        kind = value.type.tensor_type
        if not kind.HasField("shape") or any(d.dim_value != 1 for d in kind.shape.dim):
            return None
        if kind.elem_type == DType.BOOL:
            return 1, 0
        if kind.elem_type not in (DType.INT32, DType.INT64):
            return None
        for node, position in self._uses(value.name):
            if node.op_type == "Equal":
                other = self._constants.get(node.input[1 - position])
                if other is not None and math.prod(other.dims) == 1:
                    setting = int(self._file.tensor(other).read().item())
                    return setting, setting // 2 if setting else 1
        return None

    def _vocabulary(self) -> list[str]:
        """Words that the model's encoders know, and some that they do not."""
        known = [
            text.decode(errors="replace")
            for node in protos.all_nodes(self._file.proto)
            for attribute in node.attribute
            if not attribute.name.startswith(("nodes_", "classlabels", "activations"))
            for text in attribute.strings[:50]
        ]
        return list(dict.fromkeys([*known, _WORDS[0]] if known else _WORDS))


def _padding_mask(shape: tuple[int, ...], style: Style) -> Array:
    """Ones, with the last row of a batch padded at its end."""
    mask = np.ones(shape)
    if style is Style.WIDE and len(shape) >= 2 and shape[0] > 1:
        mask[-1, ..., shape[-1] - shape[-1] // 3 :] = 0
    return mask
