"""Types of values that come out of a branch or go round a loop."""

from __future__ import annotations

from dataclasses import replace

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.sizes import Size, Symbol, symbols
from onnx_import.ir.core.types import OptionalType, SequenceType, TensorType, Type


def merge(a: Type, b: Type) -> Type:
    """The most exact type that describes values of both."""
    match a, b:
        case (OptionalType(), _) | (_, OptionalType()):
            return OptionalType(merge(present(a), present(b)))
        case SequenceType(), SequenceType():
            element = merge(a.element, b.element)
            return b if a.is_empty else a if b.is_empty else SequenceType(element)
        case TensorType(dtype, first), TensorType(other, second) if dtype is other:
            if first is None or second is None or len(first) != len(second):
                return TensorType(dtype)
            shape = tuple(x if x == y else None for x, y in zip(first, second))
            return TensorType(dtype, shape)
    if a != b:
        raise InvalidModelError(f"a value cannot be both {a} and {b}")
    return a


def present(type: Type) -> Type:
    """The type of an optional's contents, and any other type as it is."""
    return type.element if isinstance(type, OptionalType) else type


def without_symbols(type: Type, since: Symbol | None = None) -> Type:
    """Forget the symbolic sizes, or only those that are younger than `since`."""
    if isinstance(type, SequenceType | OptionalType):
        return replace(type, element=without_symbols(type.element, since))
    if not isinstance(type, TensorType) or type.shape is None:
        return type

    def is_forgotten(dim: Size) -> bool:
        return since is None or any(s.key > since.key for s in symbols([dim]))

    shape = (None if isinstance(d, Size) and is_forgotten(d) else d for d in type.shape)
    return TensorType(type.dtype, tuple(shape))


def as_loose_as(type: Type, earlier: Type) -> Type:
    """`type` without what `earlier` left open. Their symbols need not be related."""
    if not (isinstance(type, TensorType) and isinstance(earlier, TensorType)):
        try:
            return merge(type, earlier)
        except InvalidModelError:  # the same function, called with other types
            return type
    if earlier.shape is None:
        return TensorType(type.dtype)
    if type.shape is None or len(type.shape) != len(earlier.shape):
        return type
    pairs = zip(type.shape, earlier.shape)
    return TensorType(type.dtype, tuple(None if e is None else d for d, e in pairs))
