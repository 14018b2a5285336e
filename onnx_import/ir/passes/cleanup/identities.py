"""Drop the operators that change nothing, which hide formulas from the patterns."""

from __future__ import annotations

import math

from onnx_import.ir.analysis.uniform import fill_of
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.shapes import broadcast_shapes
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Full
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Expand, Reshape, Transpose, Unsqueeze
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.cleanup.views import (
    last_two_swapped,
    new_symbols,
    target_of,
    without_reshape,
)
from onnx_import.ir.passes.pattern import (
    Match,
    Var,
    fuses,
    is_number,
    keeps_rank,
    op,
    operand_orders,
)
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

_NEUTRAL = {
    **{"Add": 0, "Sub": 0, "Mul": 1, "Div": 1, "Pow": 1},
    **{"And": True, "Or": False, "Max": -math.inf, "Min": math.inf},
}
_HELD_EXACTLY = {
    DType.FLOAT16: (DType.FLOAT32, DType.FLOAT64),
    DType.BFLOAT16: (DType.FLOAT32, DType.FLOAT64),
    DType.FLOAT32: (DType.FLOAT64,),
    DType.INT32: (DType.INT64,),
    DType.BOOL: (DType.INT32, DType.INT64, DType.FLOAT32),
}


_x = Var("x")
_root = op("Sqrt", _x) | _x**0.5


def _keeps_shape(x: Value, other: Value) -> bool:
    """Whether broadcasting with `other` is sure to leave the shape of `x`."""
    if other.shape is None or not keeps_rank(other, x):
        return False
    sizes = zip(other.shape[::-1], (x.shape or ())[::-1])
    return all(dim in (1, own) for dim, own in sizes)


@RULES.on(*_NEUTRAL)
def neutral_operand(node: Binary, rewriter: Rewriter) -> Replacement:
    for x, other in operand_orders(node):
        # A short vector of unknown role may be a weight that is not trained yet.
        if other.data and other.data.size > 1:
            continue
        if fill_of(other) == _NEUTRAL[node.op] and _keeps_shape(x, other):
            # Adding a literal 0.0 is a way to turn -0.0 into 0.0.
            if not (node.op == "Add" and other.data and x.dtype.is_float):
                return x
    return None


@RULES.on("And")
def and_with_all_true(node: Binary, rewriter: Rewriter) -> Replacement:
    """All that is left of such an operand is its shape."""
    shape = node.output.shape
    for x, other in operand_orders(node):
        if shape is not None and fill_of(other) and not new_symbols(node):
            return Expand(x=x, shape=constant(list(shape)))
    return None


@RULES.on("Neg", "Exp")
def function_of_zeros(node: Unary, rewriter: Rewriter) -> Replacement:
    source = rewriter.producer(node.x)
    if not isinstance(source, Full) or source.fill.scalar != 0:
        return None
    fill = constant(-source.fill.scalar if node.op == "Neg" else 1, node.x.dtype)
    return source.replace(fill=fill)


@RULES.on("Add", "Sub", "Mul", "Div", "Equal", "Min", "Max")
def implicit_broadcast(node: Binary, rewriter: Rewriter) -> Replacement:
    """TensorFlow and JAX write out the broadcasts that an operator does anyway."""
    for name, other in (("a", node.b), ("b", node.a)):
        source = rewriter.local(getattr(node, name))
        if isinstance(source, Expand | Full) and node.output.shape is not None:
            small = source.x if isinstance(source, Expand) else source.fill
            if broadcast_shapes(small.shape, other.shape) == node.output.shape:
                return node.replace(**{name: small})
    return None


@RULES.on(Cast)
def cast_of_exact_cast(node: Cast, rewriter: Rewriter) -> Replacement:
    inner = rewriter.local(node.x)
    if isinstance(inner, Cast) and node.to in (
        *_HELD_EXACTLY,
        DType.INT64,
        DType.FLOAT64,
    ):
        if inner.to in _HELD_EXACTLY.get(inner.x.dtype, ()):
            return node.replace(x=inner.x)
    return None


@fuses(RULES, op("Reciprocal", _root) | 1 / _root | _x**-0.5)
def inverse_root(match: Match, rewriter: Rewriter) -> Replacement:
    return Unary(op="Rsqrt", x=match.x)


@RULES.on("Mul", "Div")
def mean(node: Binary, rewriter: Rewriter) -> Replacement:
    for total, factor in operand_orders(node):
        source = rewriter.local(total)
        if isinstance(source, Reduce) and source.op == "Sum" and total.dtype.is_float:
            count = math.prod(map(source.x.dim, source.reduced_axes() or ()))
            if isinstance(count, int) and count > 1 and keeps_rank(factor, total):
                if is_number(factor, count if node.op == "Div" else 1 / count):
                    return source.replace(op="Mean")
    return None


@RULES.on(Unsqueeze)
def kept_axes(node: Unsqueeze, rewriter: Rewriter) -> Replacement:
    source = rewriter.local(node.x)
    if isinstance(source, Reduce) and not source.keepdims:
        if restores_axes(node, source):
            return source.replace(keepdims=True)
    return None


def restores_axes(node: Unsqueeze, reduction: Reduce) -> bool:
    """Whether `node` puts back just the axes that `reduction` drops."""
    axes, result = node.axes.ints, node.output
    if not axes or result.rank is None or result.rank != reduction.x.rank:
        return False
    return tuple(sorted(map(result.axis, axes))) == reduction.reduced_axes()


@RULES.on("Not")
def double_negation(node: Unary, rewriter: Rewriter) -> Replacement:
    inner = rewriter.local(node.x)
    return inner.x if isinstance(inner, Unary) and inner.op == "Not" else None


@RULES.on(Reshape)
def reshape_of_unit_axes(node: Reshape, rewriter: Rewriter) -> Replacement:
    target = target_of(node)
    return None if target is None else without_reshape(node.x, target)


@RULES.on(Reshape)
def transpose_through_matrices(node: Reshape, rewriter: Rewriter) -> Replacement:
    """The dynamo exporter merges a key's leading axes to swap its last two."""
    swap = rewriter.local(node.x)
    if not isinstance(swap, Transpose) or swap.perm != (0, 2, 1):
        return None
    merge, target = rewriter.local(swap.x), node.shape.dims
    if not isinstance(merge, Reshape) or not (shape := merge.x.shape) or len(shape) < 3:
        return None
    perm = last_two_swapped(len(shape))
    if (merge.shape.dims or [])[1:] != list(shape[-2:]):
        return None
    if target != [shape[axis] for axis in perm]:
        return None
    return Transpose(x=merge.x, perm=perm)
