"""Values, nodes and graphs."""

from __future__ import annotations

import dataclasses
import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.limits import MAX_FOLDED_ELEMENTS
from onnx_import.ir.core.origin import Origin, quoted
from onnx_import.ir.core.sizes import Dim, Size, unknown
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.core.types import TensorType, Type

MAX_UNNAMED_LITERAL = 8  # a longer float vector of unknown role is taken for a weight


class Role(enum.Enum):
    """What a constant was in the original model."""

    PARAMETER = enum.auto()
    BUFFER = enum.auto()
    CONSTANT = enum.auto()  # a number from the model's code
    UNKNOWN = enum.auto()


class Value:
    """A graph input, a node's output, a constant (`data`), or size arithmetic (`sizes`)."""

    def __init__(
        self,
        type: Type,
        name: str = "",
        *,
        data: TensorData | None = None,
        sizes: Array | None = None,
        role: Role = Role.CONSTANT,
    ) -> None:
        self.shape: tuple[Dim, ...] | None = None
        if isinstance(type, TensorType) and type.shape is not None:
            self.shape = tuple(unknown() if d is None else d for d in type.shape)
            type = TensorType(type.dtype, self.shape)
        self.type = type
        self.name = name
        self.data = data
        self.sizes = sizes  # an object array of Dim
        self.role = role
        self.producer: Node | None = None
        self.probes: dict[int | None, Size] = {}  # what was asked of an unknown rank

    @classmethod
    def of(cls, data: TensorData, name: str = "", role: Role = Role.CONSTANT) -> Value:
        return cls(TensorType(data.dtype, data.shape), name, data=data, role=role)

    def __repr__(self) -> str:
        return f"{quoted(self.name)} ({self.type})"

    @property
    def dtype(self) -> DType:
        if not isinstance(self.type, TensorType):
            raise InvalidModelError(f"{self!r} is used as a tensor")
        return self.type.dtype

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def static_shape(self) -> tuple[int, ...] | None:
        if self.shape is None or any(isinstance(dim, Size) for dim in self.shape):
            return None
        return self.shape  # type: ignore[return-value]

    def dim(self, axis: int) -> Dim:
        if self.shape is None:
            return self.probes.setdefault(axis, unknown())
        return self.shape[self.axis(axis)]

    def axis(self, axis: int, added: int = 0) -> int:
        """`axis` counted from the front where the rank, plus `added` axes, is known."""
        if self.shape is None:
            return axis
        rank = len(self.shape) + added
        if not -rank <= axis < rank:
            raise InvalidModelError(f"axis {axis} is out of range for {self!r}")
        return axis % rank

    def distinct_axes(self, axes: Sequence[int]) -> tuple[int, ...]:
        """`axes` as they are spelt, without those that are known to repeat another."""
        return tuple({self.axis(axis): axis for axis in axes}.values())

    def dynamic_sizes(self) -> Iterator[tuple[int | None, Size]]:
        """The sizes that can be read off this tensor, by axis. None stands for its rank."""
        yield from self.probes.items()
        for axis, dim in enumerate(self.shape or ()):
            if isinstance(dim, Size):
                yield axis, dim

    @functools.cached_property
    def array(self) -> Array | None:
        """The contents of a small constant."""
        if self.data is None or self.data.size > MAX_FOLDED_ELEMENTS:
            return None
        return self.data.read()

    @functools.cached_property
    def known(self) -> Array | None:
        """The contents that folding may use: weights are excluded, so they stay trainable."""
        if self.data is None:
            return self.sizes
        is_literal = self.role is Role.CONSTANT or (
            self.role is Role.UNKNOWN and self.data.size <= MAX_UNNAMED_LITERAL
        )
        return self.array if is_literal and self.dtype is not DType.STRING else None

    @property
    def scalar(self) -> Any:
        """The Python value of a one-element constant, else None."""
        if self.data is None or self.data.size != 1 or self.array is None:
            return None
        return self.array.item()

    @property
    def ints(self) -> list[int] | None:
        """The elements of a small constant."""
        if self.array is None:
            return None
        if self.dtype is DType.STRING or (
            self.dtype.is_float
            and not (np.abs(self.array.astype(np.float64)) < 2.0**63).all()
        ):
            raise InvalidModelError(f"{self!r} is used as integers")
        return [int(i) for i in self.array.flat]

    @property
    def dims(self) -> list[Dim] | None:
        """The elements of a small constant or of size arithmetic."""
        if self.sizes is not None:
            return list(self.sizes.flat)
        return self.ints  # type: ignore[return-value]


class Reading(Value):
    """A constant as one input of one node has it, so that `data` knows its reader.

    It equals the constant, and shares every other attribute with it. Layers that an
    exporter gave one tensor can so be given their own again in the file.
    """

    __slots__ = ("data", "constant")

    def __init__(self, constant: Value, data: TensorData) -> None:
        self.__dict__ = constant.__dict__
        self.data = data
        self.constant: Value = getattr(constant, "constant", constant)

    def __eq__(self, other: object) -> bool:
        return self.constant is getattr(other, "constant", other)

    def __hash__(self) -> int:
        return hash(self.constant)


def constant(contents: Any, dtype: DType = DType.INT64) -> Value:
    """A value with known contents: numbers, or Dims for an integer type."""
    if not isinstance(contents, np.ndarray):
        contents = np.array(contents, object if dtype.is_integer else None)
    if contents.dtype == object and any(isinstance(x, Size) for x in contents.flat):
        return Value(TensorType(dtype, contents.shape), sizes=contents)
    try:
        return Value.of(TensorData.of(contents.astype(dtype.numpy, copy=False)))
    except OverflowError:
        raise InvalidModelError(f"a size or a constant overflows {dtype}") from None


@dataclass_transform(kw_only_default=True, eq_default=False)
class Node:
    """One meaning, free of opset differences. Subclasses become frozen dataclasses.

    A field holds a Value, a Graph, a tuple of Values, None, or a plain attribute.
    """

    # Whether it only views or converts its operands, and does no arithmetic in their type.
    takes_any_type: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    @property
    def gives_new_tensor(self) -> bool:
        """Whether the result is sure to be no view of an operand."""
        return False

    def fold(self) -> Value | None:
        """An existing value or a `constant` that equals this node's only output.

        It is asked only after `infer` has accepted the operands.
        """
        return None

    def infer(self) -> Type | Sequence[Type] | None:
        """The output types. None leaves them to ONNX's own inference.

        Raises InvalidModelError if the operands do not fit.
        """
        return None

    def attach(self, origin: Origin, outputs: Sequence[Value]) -> Self:
        """Make this node the producer of `outputs`."""
        self.__dict__.update(_origin=origin, _outputs=tuple(outputs))
        for output in outputs:
            output.producer = self
        return self

    @property
    def origin(self) -> Origin:
        return self.__dict__["_origin"]

    @property
    def outputs(self) -> tuple[Value, ...]:
        return self.__dict__["_outputs"]

    @property
    def output(self) -> Value:
        return self.__dict__["_outputs"][0]

    def fields(self) -> dict[str, Any]:
        return {name: self.__dict__[name] for name in _field_names(type(self))}  # type: ignore[arg-type]

    @functools.cached_property
    def inputs(self) -> tuple[Value, ...]:
        """The values in this node's fields; a subgraph's captures are not among them."""
        found: list[Value] = []
        for field in self.fields().values():
            if isinstance(field, Value):
                found.append(field)
            elif isinstance(field, tuple):
                found += [item for item in field if isinstance(item, Value)]
        return tuple(found)

    @functools.cached_property
    def subgraphs(self) -> tuple[Graph, ...]:
        return tuple(f for f in self.fields().values() if isinstance(f, Graph))

    def replace(self, **changes: Any) -> Self:
        """A copy with other fields that is not attached yet."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    def map_inputs(self, function: Callable[[Value], Value]) -> Self:
        """A copy that reads other values and takes over the outputs."""
        return self.with_inputs(function).attach(self.origin, self.outputs)

    def with_inputs(self, function: Callable[[Value], Value]) -> Self:
        """A copy that reads other values, and is not attached yet."""

        def visit(field: Any) -> Any:
            if type(field) is tuple:
                return tuple(map(visit, field))
            return function(field) if isinstance(field, Value) else field

        return type(self)(**{name: visit(f) for name, f in self.fields().items()})


@functools.cache
def _field_names(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


@dataclass(eq=False)
class Graph:
    """Nodes in order of execution. Constants belong to no graph."""

    inputs: list[Value]
    nodes: list[Node]
    outputs: list[Value]

    def walk(self) -> Iterator[Node]:
        """Every node, each before the nodes of its subgraphs."""
        for node in self.nodes:
            yield node
            for subgraph in node.subgraphs:
                yield from subgraph.walk()

    def readers(self) -> dict[Value, list[Node | None]]:
        """Who reads each value, once a read. None stands for the output of a graph."""
        found: dict[Value, list[Node | None]] = {}
        outputs = list(self.outputs)
        for node in self.walk():
            for value in node.inputs:
                found.setdefault(value, []).append(node)
            for subgraph in node.subgraphs:
                outputs += subgraph.outputs
        for value in outputs:
            found.setdefault(value, []).append(None)
        return found


@dataclass(eq=False)
class MainGraph(Graph):
    """A model's own graph, with what the file says about it."""

    output_names: list[str]
    declared_outputs: list[Type | None]  # for documentation only: files get these wrong
    producer: str
    opset: int | None
