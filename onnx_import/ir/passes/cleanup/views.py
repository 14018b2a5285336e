"""The plainest node that gives a tensor another shape."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim, Size, Symbol, symbols
from onnx_import.ir.nodes.reshape import (
    Rearrangement,
    Reshape,
    Squeeze,
    Transpose,
    Unsqueeze,
)
from onnx_import.ir.passes.rewrite import Rewriter


def new_symbols(node: Node) -> set[Symbol]:
    """The sizes that only running `node` can tell."""
    found = set(symbols(node.output.shape or ()))
    for value in node.inputs:
        found -= set(symbols(value.shape or ()))
        if value.sizes is not None:
            found -= set(symbols(value.sizes.flat))
    return found


def target_of(node: Rearrangement) -> list[Dim] | None:
    """The arguments of a plain `reshape` that does the same. One of them may be -1."""
    if not isinstance(node, Reshape):
        return None if node.output.shape is None else list(node.output.shape)
    target = node.shape.dims
    if target is None or any(
        isinstance(dim, Size) and node.may_copy(axis, dim)
        for axis, dim in enumerate(target)
    ):
        return None
    return target


def added_axes(short: Sequence[Dim], long: Sequence[Dim]) -> list[int] | None:
    """The axes of size 1 that turn one shape into the other. A -1 fits any size."""
    added, rest = [], list(short)
    for axis, dim in enumerate(long):
        if rest and (
            dim == rest[0] or (-1 in (dim, rest[0]) and 1 not in (dim, rest[0]))
        ):
            del rest[0]
        elif dim == 1:
            added.append(axis)
        else:
            return None
    return None if rest else added


def without_reshape(x: Value, shape: Sequence[Dim]) -> Node | Value | None:
    """`x` in this shape, if that only adds or only drops axes of size 1."""
    if x.shape is None:
        return None
    if (added := added_axes(x.shape, shape)) is not None:
        return Unsqueeze(x=x, axes=constant(added)) if added else x
    if (dropped := added_axes(shape, x.shape)) is not None:
        return Squeeze(x=x, axes=constant(dropped))
    return None


def reshaped(
    x: Value, shape: Sequence[Dim], rewriter: Rewriter, *, is_relative: bool = False
) -> Value:
    view = without_reshape(x, shape)
    view = view or Reshape(
        x=x, shape=constant(list(shape)), zero_copies=False, is_relative=is_relative
    )
    return view if isinstance(view, Value) else rewriter.add(view)


def last_two_swapped(rank: int) -> tuple[int, ...]:
    return (*range(rank - 2), rank - 1, rank - 2)


def composed(inner: Transpose, perm: Sequence[int]) -> Transpose:
    """One transposition that does `inner` and then `perm`."""
    assert inner.perm is not None
    return Transpose(x=inner.x, perm=tuple(inner.perm[axis] for axis in perm))
