"""The options of a conversion, behind generate(), the command line and pyproject.toml."""

from __future__ import annotations

import dataclasses
import difflib
import keyword
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from onnx_import.errors import OptionError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """Validated on creation; lists become tuples, and empty collections `None`."""

    name: str = "model"  # of the two files, without their suffixes
    class_name: str = "Model"
    flat: bool = False  # one class, without hierarchy or folding
    fuse: bool = True
    dims: Mapping[str, int] | None = None  # dimension name -> fixed size
    shapes: Mapping[str, Sequence[int | str]] | None = None  # input -> sizes or names
    rename: Mapping[str, str] | None = None  # input or output -> its new name
    inputs: Sequence[str] | None = None  # values at which the graph starts
    outputs: Sequence[str] | None = None  # values at which it ends
    dequantize: bool = False  # quantized weights as floats in plain layers
    freeze: Sequence[str] | None = None  # patterns of weights that do not train
    train: Sequence[str] | None = (
        None  # patterns of weights that do, whatever they hold
    )
    plugins: Sequence[str] = ()  # modules or .py files that register operators
    stub_unknown: bool = False  # write a function to fill in for unknown operators
    nchwc_block: int | None = None  # channels in a block of com.microsoft.nchwc

    def __post_init__(self) -> None:
        for key, clean in _CLEANERS.items():
            object.__setattr__(self, key, clean(key, getattr(self, key)))

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Options:
        """Like `Options(**values)`, with a suggestion for a misspelt key."""
        for key in values:
            if key not in _CLEANERS:
                raise OptionError(f"unknown option {key!r}. {suggest(key, _CLEANERS)}")
        return cls(**values)

    def non_default(self) -> dict[str, Any]:
        return {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        }


def is_hub_address(model: str | os.PathLike[str]) -> bool:
    return os.fspath(model).startswith("hf:/")  # pathlib drops the second slash


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of `known`, or else all of them."""
    choices = list(known)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."


def _refusal(key: str, expected: str, value: object) -> OptionError:
    return OptionError(f"{key} must be {expected}, not {value!r}")


def _identifier(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value.isidentifier():
        raise _refusal(key, "a Python identifier", value)
    if keyword.iskeyword(value):
        raise OptionError(f"{key} cannot be {value!r}, which is a Python keyword")
    return value


def _flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise _refusal(key, "true or false", value)
    return value


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise _refusal(key, "a name", value)
    return value


def _size(key: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < 0:
        raise _refusal(key, "a whole number, zero or more", value)
    return int(value)


def _block(key: str, value: Any) -> int | None:
    if value is not None and _size(key, value) not in (8, 16):
        raise _refusal(key, "8 or 16", value)
    return value and int(value)


def _items(key: str, value: Any, expected: str) -> Sequence[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise _refusal(key, expected, value)
    return value


def _shape(key: str, value: Any) -> tuple[int | str, ...]:
    return tuple(
        (_text if isinstance(size, str) else _size)(f"{key}[{axis}]", size)
        for axis, size in enumerate(_items(key, value, "a list of sizes or names"))
    )


def _value_names(key: str, value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    items = _items(key, value, "a list of value names")
    names = tuple(_text(f"each of {key}", name) for name in items)
    if len(set(names)) < len(names):
        raise _refusal(key, "a list without repeats", value)
    return names or None


def _patterns(key: str, value: Any) -> tuple[str, ...] | None:
    items = () if value is None else _items(key, value, "a list of patterns")
    return tuple(_text(f"each of {key}", item) for item in items) or None


def _plugins(key: str, value: Any) -> tuple[str, ...]:
    return tuple(
        _text("a plugin", os.fspath(item) if isinstance(item, os.PathLike) else item)
        for item in _items(key, value, "a list of module names or .py paths")
    )


_Cleaner = Callable[[str, Any], Any]


def _table(clean: _Cleaner, expected: str) -> _Cleaner:
    def table(key: str, value: Any) -> dict[str, Any] | None:
        if value is None:
            return None
        if not isinstance(value, Mapping):
            raise _refusal(key, f"a mapping from {expected}", value)
        return {
            _text(f"each key of {key}", name): clean(f"{key}[{name!r}]", item)
            for name, item in value.items()
        } or None

    return table


_CLEANERS: dict[str, _Cleaner] = {
    "name": _identifier,
    "class_name": _identifier,
    "flat": _flag,
    "fuse": _flag,
    "dims": _table(_size, "dimension names to sizes"),
    "shapes": _table(_shape, "input names to shapes"),
    "rename": _table(_text, "old names to new names"),
    "inputs": _value_names,
    "outputs": _value_names,
    "dequantize": _flag,
    "freeze": _patterns,
    "train": _patterns,
    "plugins": _plugins,
    "stub_unknown": _flag,
    "nchwc_block": _block,
}
