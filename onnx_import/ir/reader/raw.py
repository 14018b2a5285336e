"""What a builder sees of an ONNX node."""

from __future__ import annotations

import builtins
import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import onnx
from onnx import AttributeProto, defs, helper

from onnx_import.errors import InvalidModelError, OnnxImportError, UnsupportedError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value, constant
from onnx_import.ir.core.origin import Origin, outside_blocks
from onnx_import.ir.core.sizes import symbols
from onnx_import.ir.core.types import Type
from onnx_import.ir.load.model_file import ModelFile
from onnx_import.ir.load.places import place_of
from onnx_import.ir.reader.infer import infer_outputs, read_dtype, read_type
from onnx_import.ir.reader.provenance import Provenance

T = TypeVar("T")
_REQUIRED: Any = object()


@functools.cache
def _defaults(schema: defs.OpSchema) -> dict[str, AttributeProto]:
    return {name: entry.default_value for name, entry in schema.attributes.items()}


def shortest(number: float) -> float:
    """The shortest decimal that is the same float32: 1e-05, not 9.99999974e-06."""
    return float(str(np.float32(number)))


class Definition(Protocol):
    """Which definition of an operator a node follows."""

    @property
    def schema(self) -> defs.OpSchema | None: ...
    @property
    def version(self) -> int: ...
    @property
    def domain(self) -> str: ...


class Owner(Protocol):
    """What builders may ask of the `GraphBuilder`, which documents each part."""

    file: ModelFile
    body: onnx.GraphProto | onnx.FunctionProto
    provenance: Provenance
    may_not_run: bool
    state_types: dict[int, tuple[onnx.GraphProto, list[Type]]]
    uncounted_states: dict[int, tuple[onnx.GraphProto, set[int]]]

    def add(self, node: Node, origin: Origin) -> Sequence[Value]: ...
    def call(
        self,
        op_type: str,
        inputs: Sequence[Value | None],
        attributes: dict[str, Any],
        count: int,
        origin: Origin,
    ) -> list[Value]: ...
    def subgraph(
        self,
        proto: onnx.GraphProto,
        given: Sequence[Type | Value],
        origin: Origin,
        strict: bool,
    ) -> Graph: ...
    def inline(
        self, proto: onnx.GraphProto, inputs: Sequence[Value], origin: Origin
    ) -> list[Value]: ...
    def fault_ahead(self, types: Sequence[Type]) -> OnnxImportError | None: ...
    def expand(self, raw: RawNode) -> list[Value | None]: ...


class RawNode:
    """Attribute readers fall back on the schema's default, then on `default`.

    An attribute that the builder neither reads nor ignores makes the node unsupported.
    So does an input past the last that a built-in builder asks for.
    """

    def __init__(
        self,
        owner: Owner,
        operator: Definition,
        origin: Origin,
        inputs: Sequence[Value | None],
        attributes: dict[str, AttributeProto],
        output_names: Sequence[str],
    ) -> None:
        self.owner = owner
        self.schema = operator.schema
        self.version = operator.version
        self.domain = operator.domain
        self.origin = origin
        self.op_type = origin.op_type
        self._inputs = inputs
        self.inputs_read = 0  # up to the last that the builder asked for
        self.attributes = attributes
        self.output_names = output_names
        self.read = {"consumed_inputs"}  # an opset 1 hint about memory, with no meaning

    # Inputs and outputs

    @property
    def inputs(self) -> Sequence[Value | None]:
        self.inputs_read = max(self.inputs_read, len(self._inputs))
        return self._inputs

    @inputs.setter
    def inputs(self, values: Sequence[Value | None]) -> None:
        self._inputs = values

    def input(self, index: builtins.int) -> Value:
        value = self.optional(index)
        if value is None:
            raise InvalidModelError(f"its required input {index} is missing")
        return value

    def optional(self, index: builtins.int) -> Value | None:
        self.inputs_read = max(self.inputs_read, index + 1)
        return self._inputs[index] if index < len(self._inputs) else None

    def variadic(self, start: builtins.int = 0) -> tuple[Value, ...]:
        return tuple(self.input(index) for index in range(start, len(self.inputs)))

    def parameter(
        self, name: str, index: builtins.int, dtype: DType = DType.INT64
    ) -> Value | None:
        """Attribute `name` as a constant in versions that have it, else input `index`."""
        if self.schema is None or name not in _defaults(self.schema):
            return self.optional(index)
        attribute = self._find(name)
        if attribute is None:
            return self.optional(index)
        if attribute.type != _defaults(self.schema)[name].type != 0:
            raise InvalidModelError(f"attribute {name} has the wrong type")
        numeric = (attribute.INT, attribute.INTS, attribute.FLOAT, attribute.FLOATS)
        return constant(self._get(name, _REQUIRED, *numeric), dtype)

    def has_output(self, index: builtins.int) -> bool:
        return index < len(self.output_names) and bool(self.output_names[index])

    # Attributes

    def has(self, name: str) -> bool:
        return name in self.attributes

    def ignore(self, *names: str) -> None:
        self.read.update(names)

    def _find(self, name: str) -> AttributeProto | None:
        self.read.add(name)
        attribute = self.attributes.get(name)
        if attribute is None and self.schema is not None:
            attribute = _defaults(self.schema).get(name)
        return attribute if attribute is not None and attribute.type else None

    def _get(self, name: str, default: Any, *kinds: builtins.int) -> Any:
        attribute = self._find(name)
        if attribute is None:
            if default is _REQUIRED:
                raise InvalidModelError(f"its required attribute {name} is missing")
            return default
        if attribute.type not in kinds:
            expected = AttributeProto.AttributeType.Name(kinds[0])  # type: ignore[arg-type]
            raise InvalidModelError(f"attribute {name} must be of type {expected}")
        return helper.get_attribute_value(attribute)

    def int(self, name: str, default: Any = _REQUIRED) -> builtins.int:
        return self._get(name, default, AttributeProto.INT)

    def count(self, name: str, default: Any = _REQUIRED) -> builtins.int:
        """A positive integer."""
        found = self.int(name, default)
        if found is not default and found < 1:
            raise InvalidModelError(f"attribute {name} must be positive, not {found}")
        return found

    def numbered(self, name: str, choices: Sequence[T]) -> T:
        """The choice that an integer attribute stands for."""
        if (found := self.int(name)) not in range(len(choices)):
            raise InvalidModelError(f"attribute {name} cannot be {found}")
        return choices[found]

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.int(name, default))

    def float(self, name: str, default: Any = _REQUIRED) -> builtins.float:
        found = self._get(name, default, AttributeProto.FLOAT, AttributeProto.INT)
        return found if found is default else shortest(found)

    def string(self, name: str, default: Any = _REQUIRED) -> str:
        found = self._get(name, default, AttributeProto.STRING)
        return found if found is default else _decode(found, name)

    def choice(self, name: str, *allowed: str, default: Any = _REQUIRED) -> str:
        found = self.string(name, default)
        if found not in allowed:
            raise UnsupportedError(f"{name}={found!r} is none of {', '.join(allowed)}")
        return found

    def ints(self, name: str, default: Any = _REQUIRED) -> tuple[builtins.int, ...]:
        found = self._get(name, default, AttributeProto.INTS)
        return found if found is default else tuple(found)

    def int_or_ints(self, name: str) -> tuple[builtins.int, ...]:
        """For operators without a schema, whose exporters write either."""
        found = self._get(name, _REQUIRED, AttributeProto.INTS, AttributeProto.INT)
        if found == []:
            raise InvalidModelError(f"attribute {name} is empty")
        return tuple(found) if isinstance(found, list) else (found,)

    def floats(self, name: str, default: Any = _REQUIRED) -> tuple[builtins.float, ...]:
        """Exact float32 values, unlike `float`: tables can be long."""
        found = self._get(name, default, AttributeProto.FLOATS)
        return found if found is default else tuple(found)

    def strings(self, name: str, default: Any = _REQUIRED) -> tuple[str, ...]:
        found = self._get(name, default, AttributeProto.STRINGS)
        return found if found is default else tuple(_decode(s, name) for s in found)

    def dtype(self, name: str, default: Any = _REQUIRED) -> DType:
        """An element type; 0, which ONNX uses for "not set", gives `default`."""
        number = self.int(name, _REQUIRED if default is _REQUIRED else 0)
        return read_dtype(number) if number or default is _REQUIRED else default

    def tensor(self, name: str, default: Any = _REQUIRED) -> TensorData:
        kinds = (AttributeProto.TENSOR, AttributeProto.SPARSE_TENSOR)
        found = self._get(name, default, *kinds)
        label = next(iter(self.output_names), name)
        return found if found is default else self.owner.file.tensor(found, label)

    def floats_data(self, name: str) -> TensorData:
        """A list of floats that may be a weight. It is empty if the node has none."""
        data = TensorData.of(np.array(self.floats(name, ()), np.float32))
        return self.placed(data, name, f"{self.origin.name}.{name}")

    def placed(self, data: TensorData, name: str, label: str) -> TensorData:
        """`data` as the contents of attribute `name`, so that `update` can write it."""
        place = place_of(self.attributes[name]) if self.has(name) else ""
        return data.at(place, label, self.owner.file.part) if place else data

    def type(self, name: str) -> Type | None:
        found = self._get(name, None, AttributeProto.TYPE_PROTO)
        return found and read_type(found)

    # Subgraphs

    def graph_proto(self, name: str) -> onnx.GraphProto:
        return self._get(name, _REQUIRED, AttributeProto.GRAPH)

    def subgraph(
        self, name: str, inputs: Sequence[Type | Value] = (), *, strict: bool = False
    ) -> Graph:
        """Build a graph attribute for these inputs. May be called repeatedly.

        Unless `strict`, sizes that do not fit are no error, since it may never run.
        """
        return self.owner.subgraph(self.graph_proto(name), inputs, self.origin, strict)

    def inline(self, name: str, inputs: Sequence[Value] = ()) -> list[Value]:
        """Put a graph attribute's nodes in this node's place, and return its outputs."""
        return self.owner.inline(self.graph_proto(name), inputs, self.origin)

    # Building on other nodes

    def add(self, node: Node) -> Value:
        """Add a step before the builder's result. The node needs its own `infer`."""
        return self.owner.add(node, self.origin)[0]

    def op(self, op_type: str, *inputs: Value | None, **attributes: Any) -> Value:
        """Add a step by its ONNX name, as the newest opset defines it."""
        return self.owner.call(op_type, inputs, attributes, 1, self.origin)[0]

    @contextlib.contextmanager
    def before_the_blocks(self, *operands: Value | None) -> Iterator[None]:
        """Give the steps that are added meanwhile to the module that holds the blocks.

        There they merge with the equal steps of the other blocks. Nothing moves if a
        block computes one of their `operands`.
        """
        own = self.origin
        if all(map(_precedes_blocks, filter(None, operands))):
            self.origin = own._replace(scope=outside_blocks(own.scope))
        try:
            yield
        finally:
            self.origin = own

    def expand(self) -> list[Value | None]:
        """Build the operator's ONNX function body, which is printed as a named function."""
        self.ignore(*self.attributes)
        return self.owner.expand(self)

    def onnx_types(self) -> list[Type]:
        """The output types by ONNX's own inference."""
        if self.schema is None:
            raise UnsupportedError("its node type must define infer()")
        arguments = (self.schema, self.inputs, self.attributes.values())
        try:
            return infer_outputs(*arguments, len(self.output_names))
        except InvalidModelError:
            if not self.owner.may_not_run:
                raise
            return infer_outputs(*arguments, len(self.output_names), with_shapes=False)


def _precedes_blocks(value: Value) -> bool:
    if value.sizes is not None:  # only the sizes of inputs have names of their own
        return all(s.name and s.roots == {s} for s in symbols(value.sizes.flat))
    scope = value.producer.origin.scope if value.producer else ()
    return outside_blocks(scope) == scope


def _decode(text: bytes, name: str) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        raise InvalidModelError(f"attribute {name} is not UTF-8 text") from None
