"""An unknown or refused operator, which the user will write by hand."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from onnx import AttributeProto, GraphProto

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import OptionalType, SequenceType, TensorType, Type
from onnx_import.ir.reader.infer import read_type
from onnx_import.ir.reader.raw import RawNode


class Stub(Node):
    domain: str
    op_type: str
    opset: int
    operands: tuple[Value | None, ...]
    keywords: tuple[str, ...]
    arguments: tuple[Any, ...]  # one for each keyword; a tensor is a Value
    types: tuple[Type, ...]
    assumed: tuple[bool, ...]  # for each output, whether the file gives no type
    reason: str  # why the operator's builder refused this node, if it has one

    def infer(self) -> tuple[Type, ...]:
        return self.types


def stub(raw: RawNode, reason: str = "") -> Stub:
    """Files get sizes wrong, so only element types are taken from them."""
    body = raw.owner.body
    infos = [*body.value_info, *(body.output if isinstance(body, GraphProto) else ())]
    declared = _standard_types(raw) | {
        info.name: _without_shape(type)
        for info in infos
        if info.name in raw.output_names and (type := read_type(info.type))
    }
    tensors = (v for v in raw.inputs if v and isinstance(v.type, TensorType))
    assumption = TensorType(next((v.dtype for v in tensors), DType.FLOAT32))
    return Stub(
        domain=raw.domain,
        op_type=raw.op_type,
        opset=raw.version,
        operands=tuple(raw.inputs),
        keywords=tuple(raw.attributes),
        arguments=tuple(_argument(raw, name) for name in raw.attributes),
        types=tuple(declared.get(name, assumption) for name in raw.output_names),
        assumed=tuple(name not in declared for name in raw.output_names),
        reason=reason,
    )


def _standard_types(raw: RawNode) -> dict[str, Type]:
    try:
        return dict(zip(raw.output_names, map(_without_shape, raw.onnx_types())))
    except (InvalidModelError, UnsupportedError):
        return {}


def _without_shape(type: Type) -> Type:
    if isinstance(type, SequenceType | OptionalType):
        return replace(type, element=_without_shape(type.element))
    return TensorType(type.dtype) if isinstance(type, TensorType) else type


def _argument(raw: RawNode, name: str) -> Any:
    match kind := raw.attributes[name].type:
        case AttributeProto.INT:
            return raw.int(name)
        case AttributeProto.FLOAT:
            return raw.float(name)
        case AttributeProto.STRING:
            return raw.string(name)
        case AttributeProto.INTS:
            return raw.ints(name)
        case AttributeProto.FLOATS:
            return raw.floats(name)
        case AttributeProto.STRINGS:
            return raw.strings(name)
        case AttributeProto.TENSOR | AttributeProto.SPARSE_TENSOR:
            return Value.of(raw.tensor(name), name)
    raise UnsupportedError(
        f"a stub cannot take attribute {name!r} of type "
        f"{AttributeProto.AttributeType.Name(kind)}; it needs a plugin"
    )
