"""ONNX's own type rules, applied to one node at a time and never shown a weight."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

import onnx
from onnx import defs, helper, numpy_helper, shape_inference

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.core.types import (
    MapType,
    OptionalType,
    SequenceType,
    TensorType,
    Type,
)

MAX_SHOWN_ELEMENTS = 32
_INDEX_TYPES = frozenset(["tensor(int32)", "tensor(int64)"])


def read_dtype(number: int) -> DType:
    try:
        return DType(number)
    except ValueError:
        raise InvalidModelError(f"{number} is no known element type") from None


def read_type(
    proto: onnx.TypeProto, named: Callable[[str], Dim | None] = lambda name: None
) -> Type | None:
    """`named` gives the size for a dimension name. None if the type is incomplete."""
    match proto.WhichOneof("value"):
        case "tensor_type" if proto.tensor_type.elem_type:
            tensor = proto.tensor_type
            shape = tuple(
                dim.dim_value
                if dim.HasField("dim_value") and dim.dim_value >= 0
                else named(dim.dim_param)
                for dim in tensor.shape.dim
            )
            dtype = read_dtype(tensor.elem_type)
            return TensorType(dtype, shape if tensor.HasField("shape") else None)
        case "sequence_type" if element := read_type(proto.sequence_type.elem_type):
            return SequenceType(element)
        case "optional_type" if element := read_type(proto.optional_type.elem_type):
            return OptionalType(element)
        case "map_type" if element := read_type(proto.map_type.value_type):
            return MapType(read_dtype(proto.map_type.key_type), element)
        case "sparse_tensor_type" | "opaque_type" as kind:
            raise UnsupportedError(f"values of {kind} are not supported")
    return None


def write_type(type: Type, names: dict[Size, str] | None = None) -> onnx.TypeProto:
    """`names` collects the names given to symbolic sizes."""
    match type:
        case TensorType(dtype, shape):
            names = {} if names is None else names
            dims = [
                names.setdefault(d, f"d{len(names)}") if isinstance(d, Size) else d
                for d in shape or ()
            ]
            return helper.make_tensor_type_proto(dtype, None if shape is None else dims)
        case SequenceType(element):
            return helper.make_sequence_type_proto(write_type(element))
        case OptionalType(element):
            return helper.make_optional_type_proto(write_type(element))
        case MapType(key, value):
            return helper.make_map_type_proto(key, write_type(value))


def standalone_node(
    schema: defs.OpSchema,
    inputs: Sequence[Value | None],
    attributes: Iterable[onnx.AttributeProto],
    outputs: Sequence[bool],
) -> onnx.NodeProto:
    """A node with inputs i0, i1 ... and the wanted outputs among o0, o1 ..."""
    return onnx.NodeProto(
        op_type=schema.name,
        domain=schema.domain,
        input=[f"i{i}" if value else "" for i, value in enumerate(inputs)],
        output=[f"o{i}" if wanted else "" for i, wanted in enumerate(outputs)],
        attribute=[a for a in attributes if a.name in schema.attributes],
    )


def infer_outputs(
    schema: defs.OpSchema,
    inputs: Sequence[Value | None],
    attributes: Iterable[onnx.AttributeProto],
    count: int,
    *,
    with_shapes: bool = True,
) -> list[Type]:
    names: dict[Size, str] = {}
    types, contents = {}, {}
    for index, value in enumerate(inputs):
        if value is None:
            continue
        type = value.type
        if not with_shapes and isinstance(type, TensorType):
            type = TensorType(type.dtype)
        types[f"i{index}"] = write_type(type, names)
        is_small = value.data and value.data.size <= MAX_SHOWN_ELEMENTS
        if with_shapes and is_small and value.array is not None:
            contents[f"i{index}"] = numpy_helper.from_array(value.array)
    node = standalone_node(schema, inputs, attributes, [True] * count)
    opsets = [helper.make_opsetid(schema.domain, schema.since_version)]
    try:
        inferred = shape_inference.infer_node_outputs(
            schema, node, types, contents, opset_imports=opsets
        )
    except (
        shape_inference.InferenceError,
        onnx.checker.ValidationError,
        ValueError,
        RuntimeError,
        IndexError,
    ) as error:
        operands = " and ".join(repr(value) for value in inputs if value)
        raise InvalidModelError(f"{error} (operands: {operands})") from None
    sizes = {name: size for size, name in names.items()}
    results = []
    for name in node.output:
        result = read_type(inferred[name], sizes.get) if name in inferred else None
        if result is None:
            raise UnsupportedError("the type of its output cannot be inferred")
        results.append(result)
    return results


# Inputs that onnxruntime's older definition lets differ in type from the others.
_FREE = {("LayerNormalization", "X")}


@functools.cache
def _parameters(schema: defs.OpSchema) -> list[tuple[str, str, frozenset[str], bool]]:
    single = defs.OpSchema.FormalParameterOption.Single
    # Not `p.types`, which raises in onnx 1.20.
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    return [
        (
            p.name,
            p.type_str
            if p.is_homogeneous and (schema.name, p.name) not in _FREE
            else "",
            frozenset(allowed.get(p.type_str, [p.type_str])),
            p.option == single,
        )
        for p in schema.inputs
    ]


def _may_have(dtype: DType, allowed: frozenset[str]) -> bool:
    """Laxer than the schema, whose lists of number types grow with each version."""
    if dtype is DType.STRING:
        return "tensor(string)" in allowed
    return dtype.is_integer or not allowed <= _INDEX_TYPES


def check_operands(schema: defs.OpSchema, inputs: Sequence[Value | None]) -> None:
    """Required inputs are there, types are of the right kind, and shared ones agree."""
    parameters = _parameters(schema)
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise InvalidModelError(f"it cannot have {len(inputs)} inputs")
    bound: dict[str, Value] = {}
    for index, value in enumerate(inputs):
        name, variable, allowed, required = parameters[min(index, len(parameters) - 1)]
        if value is None:
            if required:
                raise InvalidModelError(f"its required input {name} is missing")
        elif variable and isinstance(value.type, TensorType):
            if not _may_have(value.dtype, allowed):
                raise InvalidModelError(f"its input {name} cannot be {value!r}")
            first = bound.setdefault(variable, value)
            if first.dtype is not value.dtype:
                raise InvalidModelError(
                    f"operands {first!r} and {value!r} must have the same element type"
                )
