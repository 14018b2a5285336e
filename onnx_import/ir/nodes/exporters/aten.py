"""ATen nodes, in which PyTorch's exporter names a function that it could not translate.

The name only ever selects one of the readers that are registered here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import Built, builder

DOMAIN = "org.pytorch.aten"
_REQUIRED: Any = object()


class AtenCall(Node):
    """A function with no counterpart among the other nodes."""

    function: str
    operands: tuple[Value, ...]
    keywords: tuple[str, ...] = ()
    arguments: tuple[
        Any, ...
    ] = ()  # one for each keyword; an integer Value holds sizes
    types: tuple[TensorType, ...]

    def infer(self) -> tuple[TensorType, ...]:
        return self.types


class Call:
    """A node's arguments, which a reader asks for in the order of the signature.

    Each is the next input, except that early exporters made attributes of some.
    """

    def __init__(self, raw: RawNode, function: str) -> None:
        self.raw = raw
        self.function = function
        self._position = 0

    def optional(self) -> Value | None:
        self._position += 1
        return self.raw.optional(self._position - 1)

    def tensor(self) -> Value:
        self._position += 1
        return self.raw.input(self._position - 1)

    def floats(self) -> Value:
        """Real or complex. Other types would be promoted to torch's default one."""
        x = self.tensor()
        if not x.dtype.is_trainable and x.dtype.numpy.kind != "c":
            raise UnsupportedError(f"{self.function} of {x!r} is not supported")
        return x

    def ranked(self) -> Value:
        x = self.tensor()
        if x.rank is None:
            raise UnsupportedError(f"the rank of {x!r} must be known")
        return x

    def size(self, name: str) -> Value | None:
        """An integer, which may be computed."""
        return constant(self.raw.int(name)) if self.raw.has(name) else self.optional()

    def sizes(self, name: str) -> Value | None:
        """A list of integers, which may be computed."""
        return constant(self.raw.ints(name)) if self.raw.has(name) else self.optional()

    def integer(self, name: str, default: Any = _REQUIRED) -> int:
        return self._literal(name, default, self.raw.int, int)

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.integer(name, default))

    def number(self, name: str, default: Any = _REQUIRED) -> float:
        return self._literal(name, default, self.raw.float, float)

    def text(self, name: str, default: Any = _REQUIRED) -> str:
        return self._literal(name, default, self.raw.string, str)

    def axes(self, name: str) -> tuple[int, ...] | None:
        if (value := self.sizes(name)) is None:
            return None
        if value.ints is None:
            raise UnsupportedError(f"its argument {name} must be a constant")
        return tuple(value.ints)

    def _literal(
        self, name: str, default: Any, read: Callable[[str], Any], kind: type
    ) -> Any:
        if self.raw.has(name):
            return read(name)
        value = self.optional()
        if value is None:
            if default is _REQUIRED:
                raise InvalidModelError(f"its required argument {name} is missing")
            return default
        if value.scalar is None:
            raise UnsupportedError(f"its argument {name} must be a constant")
        if isinstance(value.scalar, str) != (kind is str):
            raise InvalidModelError(f"its argument {name} cannot be {value!r}")
        return kind(value.scalar)

    def node(
        self, types: Sequence[TensorType], *operands: Value, **keywords: Any
    ) -> AtenCall:
        """The function itself. A keyword that is None keeps its default."""
        given = {key: item for key, item in keywords.items() if item is not None}
        return AtenCall(
            function=self.function,
            operands=operands,
            keywords=tuple(given),
            arguments=tuple(given.values()),
            types=tuple(types),
        )


Reader: TypeAlias = Callable[[Call], Built]
_readers: dict[str, Reader] = {}


def function(*names: str) -> Callable[[Reader], Reader]:
    """Register a reader. The exporter also writes a function's name as an operator."""

    def register(read: Reader) -> Reader:
        def build(raw: RawNode) -> Built:
            return read(Call(raw, raw.op_type))

        build.__doc__ = read.__doc__
        builder(*names, domain=DOMAIN)(build)
        _readers.update(dict.fromkeys(names, read))
        return read

    return register


@builder("ATen")
@builder("ATen", domain=DOMAIN)
def aten(raw: RawNode) -> Built:
    """Limits: `operator` is one of the functions listed under org.pytorch.aten."""
    raw.ignore("overload_name")  # often empty, so readers go by the arguments
    name = raw.string("operator").removeprefix("aten::")
    if name not in _readers:
        raise UnsupportedError(
            f"{name!r} is not among the ATen functions that `onnx-import ops` lists"
        )
    return _readers[name](Call(raw, name))
