"""What ONNX's schemas say about a call: its types, its attributes and its opset."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import AttributeProto, defs, helper, numpy_helper

from onnx_import.errors import InvalidModelError, OperatorError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.reader.infer import infer_outputs
from onnx_import.ir.reader.registry import NEWEST_OPSETS
from onnx_import.output.torch_values import to_numpy

ML = "ai.onnx.ml"
OLDEST = {"": 21, ML: 3}
NEWEST = {d: min(NEWEST_OPSETS[d], defs.C.schema_version_map()[d][1]) for d in OLDEST}

# Inputs for which a lone number stands for a list of one.
_VECTORS = ("axes", "starts", "ends", "steps", "shape", "repeats", "K")
# For each numpy kind of Python value, the types that it may become, best first.
_LITERAL_TYPES = {
    "b": ("bool",),
    "i": ("int64", "int32", "float", "uint8"),
    "f": ("float", "double"),
    "U": ("string",),
}


@functools.cache
def schema_of(op_type: str) -> defs.OpSchema:
    for domain, opset in NEWEST.items():
        if defs.has(op_type, opset, domain):
            return defs.get_schema(op_type, opset, domain)
    raise OperatorError(f"{op_type} needs a newer onnx than {onnx.__version__}")


def formal(op_type: str, index: int) -> defs.OpSchema.FormalParameter:
    inputs = schema_of(op_type).inputs
    return inputs[min(index, len(inputs) - 1)]


@functools.cache
def allowed_types(op_type: str, index: int) -> Sequence[str]:
    variable = formal(op_type, index).type_str
    constraints = schema_of(op_type).type_constraints
    found = (c.allowed_type_strs for c in constraints if c.type_param_str == variable)
    return next(found, [variable])


@functools.cache
def takes_sequence(op_type: str, index: int) -> bool:
    return any("seq(" in type for type in allowed_types(op_type, index))


def dtype_of(dtype: torch.dtype) -> DType:
    return DType.of(np.dtype(str(dtype).removeprefix("torch.")))


def array_of(value: Any) -> Array:
    array = np.asarray(to_numpy(value) if isinstance(value, torch.Tensor) else value)
    return array.astype(object) if array.dtype.kind == "U" else array


def literal_dtype(op_type: str, index: int, operands: Sequence[Any]) -> DType:
    """The type for a Python value among `operands`, whose tensors are given as DTypes."""
    own, allowed = formal(op_type, index), allowed_types(op_type, index)
    alike = [operands[index]]
    if own.is_homogeneous and not own.type_str.startswith("tensor("):
        alike += [
            operand
            for i, operand in enumerate(operands)
            if operand is not None and formal(op_type, i).type_str == own.type_str
        ]
    if bound := [operand for operand in alike if isinstance(operand, DType)]:
        return bound[0]
    arrays = [array for array in map(np.asarray, alike) if array.size]
    kind = np.result_type(*arrays).kind if arrays else "i"
    names = list(_LITERAL_TYPES.get(kind, ()))
    if kind == "f" and own.is_homogeneous:
        if any(o is DType.FLOAT64 for o in operands):
            names = ["double", *names]
    for name in names:
        if f"tensor({name})" in allowed:
            return DType(onnx.TensorProto.DataType.Value(name.upper()))
    raise OperatorError(f"{own.name} must be one of {', '.join(allowed)}")


def literal_array(value: Any, dtype: DType, input_name: str) -> Array:
    exact = np.array(value, ndmin=int(input_name in _VECTORS))
    if exact.dtype.kind == "O" or (exact.dtype.kind == "U") != (dtype is DType.STRING):
        raise OperatorError(f"{value!r} is no {dtype}")
    array = exact.astype(dtype.numpy)
    if not dtype.is_float and not np.array_equal(array, exact):
        raise OperatorError(f"{value!r} is no {dtype}")
    return array


def attribute(op_type: str, name: str, value: Any) -> AttributeProto:
    entry: Any = schema_of(op_type).attributes.get(name)
    if entry is None:
        raise OperatorError(
            f"attribute {name} needs a newer onnx than {onnx.__version__}"
        )
    kind: Any = int(entry.type)
    try:
        converted = _converted(value, kind, is_fill=op_type == "ConstantOfShape")
        return helper.make_attribute(name, converted, attr_type=kind)
    except (TypeError, ValueError):
        raise OperatorError(
            f"attribute {name} must be of type {entry.type.name}, not {value!r}"
        ) from None


def _converted(value: Any, kind: int, is_fill: bool) -> Any:
    if isinstance(value, torch.dtype):
        return dtype_of(value)
    if kind == AttributeProto.TENSOR and not isinstance(value, onnx.TensorProto):
        is_plain = isinstance(value, int | float | list | tuple)
        array = array_of(torch.tensor(value) if is_plain else value)
        return numpy_helper.from_array(array.reshape(1) if is_fill else array)
    if kind in (AttributeProto.FLOAT, AttributeProto.FLOATS):
        return np.asarray(value, float).tolist()
    return value.tolist() if isinstance(value, np.ndarray | torch.Tensor) else value


def lowest_opset(
    node: onnx.NodeProto, inputs: Sequence[Value | None], start: int
) -> int:
    """The first opset from `start` on that accepts the node and gives it today's meaning."""
    newest = NEWEST[node.domain]
    start = min(max(start, _meaning_since(node, inputs)), newest)
    for opset in range(start, newest + 1):
        if not defs.has(node.op_type, opset, node.domain):
            continue
        schema = defs.get_schema(node.op_type, opset, node.domain)
        if any(a.name not in schema.attributes for a in node.attribute):
            continue
        try:
            infer_outputs(schema, inputs, node.attribute, len(node.output))
        except UnsupportedError:
            pass  # ONNX finds no fault, and no output type either
        except InvalidModelError:
            if opset < newest:
                continue
            raise
        return opset
    return newest


def _meaning_since(node: onnx.NodeProto, inputs: Sequence[Value | None]) -> int:
    """Where an operator changed in a way that ONNX's checks do not notice."""
    if node.op_type == "Mod" and inputs[0] and inputs[0].dtype.is_float:
        return 0 if any(a.i for a in node.attribute) else 28
    if any(a.name == "ceil_mode" and a.i for a in node.attribute):
        return 22
    if any(a.name == "reduction" and a.s == b"mean" for a in node.attribute):
        return 29 if node.op_type.startswith("Scatter") else 0
    return {"Attention": 24, "HammingWindow": 29}.get(node.op_type, 0)
