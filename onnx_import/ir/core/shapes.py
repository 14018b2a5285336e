"""Shape rules that several families of nodes share."""

from __future__ import annotations

import math
from collections.abc import Sequence, Sized

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim, Size, broadcast, exact_quotient

MAX_GENERATED = 64  # elements that folding may make out of nothing
MAX_RANK = 64


def broadcast_shapes(*shapes: Sequence[Dim] | None) -> tuple[Dim, ...] | None:
    result: tuple[Dim, ...] = ()
    for shape in shapes:
        if shape is None:
            return None
        if shape == result:
            continue
        extra = len(shape) - len(result)
        merged = []
        for a, b in zip((1,) * extra + result, (1,) * -extra + tuple(shape)):
            if (dim := broadcast(a, b)) is None:
                raise InvalidModelError(f"sizes {a} and {b} do not broadcast")
            merged.append(dim)
        result = tuple(merged)
    return result


def broadcast_values(*values: Value) -> tuple[Dim, ...] | None:
    try:
        return broadcast_shapes(*(value.shape for value in values))
    except InvalidModelError:
        operands = " and ".join(map(repr, values))
        raise InvalidModelError(f"operands {operands} do not broadcast") from None


def require_rank(value: Value, least: int, most: int = MAX_RANK) -> Value:
    """`value`, unless it is known to have too few or too many axes."""
    if value.rank is not None and not least <= value.rank <= most:
        amount = "few" if value.rank < least else "many"
        raise InvalidModelError(f"{value!r} has too {amount} axes")
    return value


def require_single(value: Value) -> Value:
    """`value`, unless it is known not to hold exactly one element."""
    if any(isinstance(dim, int) and dim != 1 for dim in value.shape or ()):
        raise InvalidModelError(f"{value!r} must hold one element")
    return value


def require_same_length(**lists: Sized) -> None:
    if len({len(items) for items in lists.values()}) > 1:
        counts = ", ".join(f"{len(items)} {name}" for name, items in lists.items())
        raise InvalidModelError(f"it needs as many of each, but has {counts}")


def length(vector: Value) -> int | None:
    """The number of elements in a short vector of parameters, if it is known."""
    shape = vector.static_shape
    if shape is None or len(shape) > 1 or (shape and shape[0] > 2 * MAX_RANK):
        return None
    return shape[0] if shape else 1


def requested_shape(shape: Value) -> list[Dim | None] | None:
    """As much as is known of the shape that a vector holds."""
    count = length(shape)
    if count is None:
        return None
    dims: list[Dim | None] = [*shape.dims] if shape.dims else [None] * count
    if any(dim is not None and not isinstance(dim, Size) and dim < 0 for dim in dims):
        raise InvalidModelError(f"{dims} is no shape")
    return dims


def divides(divisors: Sequence[Dim], dims: Sequence[Dim]) -> bool:
    """Whether the product of `divisors` is sure to divide that of `dims`."""
    return exact_quotient(math.prod(dims), math.prod(divisors)) is not None


def most_certain(dims: Sequence[Dim]) -> Dim:
    """One of several sizes that must be equal: a number, else the oldest symbol."""
    return min(
        dims, key=lambda d: (1, d.weight, d.key) if isinstance(d, Size) else (0,)
    )
