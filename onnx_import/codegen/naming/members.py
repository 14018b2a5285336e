"""Names for the layers and tensors that the file gives none."""

from __future__ import annotations

import re

from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.namespace import identifier, snake_case
from onnx_import.codegen.state.members import Member
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.slicing import Gather

MAX_CARRIED = 24

# `model/stft-imag/kernel:0`, `model/gate/MatMul/ReadVariableOp:0`, `conv2_se_1_weights`
_CARRIED = re.compile(
    r"(?:.*?/)??(?P<folder>[^/]+)/(?:\w*kernel|gamma|Conv2D|MatMul|depthwise)\b.*"
    r"|(?P<prefix>\w+?)_(?:weights?|[wW](?:_0)?)",
    re.ASCII,
)
_AUTOMATIC = re.compile(
    r"(depthwise_|separable_)?(conv(\dd)?|dense|linear|fc|layer|\w*normalization|\w)?[\d_]*"
)
_USES = {"Add": "bias", "Sub": "bias", "Mul": "scale", "Div": "scale"}
_ROTARY_TABLE = re.compile(r"(cos|sin)_cache(_[a-z]+)?")


def layer_name(init: Expr) -> str:
    """`conv` for `nn.Conv2d(...)`."""
    return snake_case(init.parts[0].label).removesuffix("1d").removesuffix("2d")


def carried_name(layer: Member) -> str:
    """The name that TensorFlow, Keras or Caffe gave a layer, if its author chose it."""
    for weight in layer.weights.values():
        if weight.source and (found := _CARRIED.fullmatch(weight.source.name)):
            name = snake_case(identifier(found["folder"] or found["prefix"], "layer"))
            if not _AUTOMATIC.fullmatch(name) and len(name) <= MAX_CARRIED:
                return name
    return ""


def constant_name(
    value: Value, reader: Node | None, *, is_weight: bool, is_pinned: bool
) -> str:
    """What a constant is for, going by the node that reads it."""
    if _ROTARY_TABLE.fullmatch(value.name):
        return value.name
    if reader and is_pinned and value.dtype.is_float and value.rank:
        if reader.origin.op_type in ("Mul", "Div", "MatMul", "Einsum"):
            return "inv_freq"  # what positions are multiplied by
    if isinstance(reader, Gather) and is_weight:
        return "table"
    if isinstance(reader, Binary) and value.dtype.is_float:
        is_table = sum(dim != 1 for dim in value.shape or ()) > 1
        if reader.op == "Add" and is_table and is_weight:
            return "embedding"
        return _USES.get(reader.op, "constant")
    fields = reader.fields() if reader else {}
    name = next((name for name, field in fields.items() if field is value), "")
    if len(name) > 1:
        return name
    if is_weight:
        return "weight"
    if value.dtype is DType.BOOL:
        return "mask"
    return "indices" if value.dtype is DType.INT64 and value.rank else "constant"
