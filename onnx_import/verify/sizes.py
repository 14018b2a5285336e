"""Sizes for a model's dynamic dimensions.

A file does not say which sizes fit its strides and reshapes, so this module proposes
likely ones, and the oracle decides.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import onnx

from onnx_import.errors import OptionError
from onnx_import.ir.load import protos
from onnx_import.options import suggest

Sizes = dict[str, int]
Axis = tuple[str, int]  # of an input

_BATCH_SIZES = (3, 1)
_LENGTHS = (12, 64, 48, 32, 96, 128, 224, 256, 512, 576, 640, 1024, 4000, 16000)
_SMALL_LENGTHS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 16)
_LEAST_IMAGE_SIDE = 32
_MOST_ELEMENTS = 1 << 23
_MOST_LENGTHENED_ELEMENTS = 1 << 14
_MOST_VARIED_ALONE = 8
_UNKNOWN_RANK = 2


class Dimensions:
    """The inputs' dynamic dimensions. One without a name is called `input[axis]`."""

    def __init__(
        self,
        inputs: Sequence[onnx.ValueInfoProto],
        fixed: Mapping[str, int],
        *,
        known: Mapping[Axis, int] | None = None,
        sums: Mapping[Axis, Sequence[Axis]] | None = None,
    ) -> None:
        """The user gives `fixed`. `known` and `sums` follow from what the model does."""
        self._shapes = {value.name: _declared_shape(value) for value in inputs}
        self.names = list(
            dict.fromkeys(
                size
                for shape in self._shapes.values()
                for size in shape
                if isinstance(size, str)
            )
        )
        for name in fixed:
            if name not in self.names:
                raise OptionError(
                    f"the inputs have no dynamic dimension {name!r}. "
                    f"{suggest(name, self.names)}"
                )
        by_size = {self._size(axis): size for axis, size in (known or {}).items()}
        self._fixed = {n: by_size[n] for n in self.names if n in by_size} | dict(fixed)
        summed = {name: _terms(name) for name in self.names}
        for axis, parts in (sums or {}).items():
            name, terms = str(self._size(axis)), [str(self._size(p)) for p in parts]
            if name in summed and name not in terms:
                summed[name] = terms
        self._sums = {
            n: terms for n, terms in summed.items() if terms and n not in fixed
        }
        terms = [t for ts in self._sums.values() for t in ts if not t.isdecimal()]
        self._has_only_signals = all(
            _is_signal(value)
            for value in inputs
            if any(isinstance(size, str) for size in self._shapes[value.name][1:])
        )
        self.free = [
            name
            for name in dict.fromkeys([*self.names, *terms])
            if name not in self._fixed and name not in self._sums
        ]

    def _size(self, axis: Axis) -> int | str:
        return self._shapes[axis[0]][axis[1]]

    def shapes(self, sizes: Sizes) -> dict[str, tuple[int, ...]]:
        known = sizes | self._fixed
        for name, terms in self._sums.items():
            known[name] = sum(int(t) if t.isdecimal() else known[t] for t in terms)
        return {
            name: tuple(known[s] if isinstance(s, str) else s for s in shape)
            for name, shape in self._shapes.items()
        }

    def proposals(self) -> Iterator[tuple[Sizes, list[str]]]:
        """Likely sizes first, each with the dimensions that it takes for the batch."""
        is_image = any(
            len(shape) >= 4 and sum(isinstance(s, str) for s in shape[1:]) >= 2
            for shape in self._shapes.values()
        )
        likely = [n for n in _LENGTHS if n >= _LEAST_IMAGE_SIDE or not is_image]
        seen: list[Sizes] = []
        for lengths in (likely, _SMALL_LENGTHS):
            for batch in self._batch_guesses():
                for count in _BATCH_SIZES:
                    for length in lengths:
                        sizes = {n: count if n in batch else length for n in self.free}
                        if sizes not in seen and (not seen or self._fits(sizes)):
                            seen.append(sizes)
                            yield sizes, batch

    def _batch_guesses(self) -> list[list[str]]:
        named = {name for name in self.free if "batch" in name.lower()}
        leading = {shape[0] for shape in self._shapes.values() if shape}
        first_dynamic = {
            next((size for size in shape if isinstance(size, str)), None)
            for shape in self._shapes.values()
        }
        guesses = [named or leading, named | first_dynamic, named]
        return [[name for name in self.free if name in guess] for guess in guesses]

    def _fits(self, sizes: Sizes, most: int = _MOST_ELEMENTS) -> bool:
        return sum(map(math.prod, self.shapes(sizes).values())) <= most

    def lengthened(self, sizes: Sizes, batch: list[str]) -> Sizes:
        """A signal that pads to a single frame leaves the layers across frames idle.

        Tokens stay few, because each of them costs a row of logits.
        """
        for length in reversed(_LENGTHS if self._has_only_signals else ()):
            trial = {n: s if n in batch else max(s, length) for n, s in sizes.items()}
            if self._fits(trial, _MOST_LENGTHENED_ELEMENTS):
                return trial
        return sizes

    def varied(
        self, first: Sizes, batch: list[str], accepts: Callable[[Sizes], bool]
    ) -> Sizes:
        """Accepted sizes that differ from `first`, and from each other, where they can.

        Lengths only grow: onnxruntime lets an input be smaller than a pooling window.
        """
        sizes = first

        def change(names: list[str], choices: Sequence[int]) -> None:
            nonlocal sizes
            for size in choices:
                trial = sizes | dict.fromkeys(names, size)
                if size != first[names[0]] and self._fits(trial) and accepts(trial):
                    sizes = trial
                    return

        def longer(size: int) -> list[int]:
            return list(dict.fromkeys([size + 5, size + size // 2 or 2, 2 * size]))

        def choices(name: str) -> list[int]:
            return [1, 2, 4] if name in batch else longer(sizes[name])

        lengths = [name for name in self.free if name not in batch]
        for group in filter(None, (batch, lengths)):
            change(group, choices(group[0]))
        for name in self.free[:_MOST_VARIED_ALONE]:
            is_shared = name in lengths and list(sizes.values()).count(sizes[name]) > 1
            if sizes[name] == first[name] or is_shared:
                change([name], choices(name))
        return sizes


def _terms(name: str) -> list[str]:
    """The parts of a dimension that the file spells as a sum."""
    return re.findall(r"\w+", name) if re.fullmatch(r"\w+( *\+ *\w+)+", name) else []


def _is_signal(value: onnx.ValueInfoProto) -> bool:
    floats = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE)
    return value.type.tensor_type.elem_type in floats


def _declared_shape(value: onnx.ValueInfoProto) -> list[int | str]:
    kind = protos.tensor_type(value.type)
    if kind is None:
        return []
    sizes = [protos.declared_size(dim) for dim in kind.shape.dim]
    if not kind.HasField("shape"):
        sizes = [None] * _UNKNOWN_RANK
    return [
        f"{value.name}[{axis}]" if size is None else size
        for axis, size in enumerate(sizes)
    ]
