"""Steps that an exporter needed, and that nobody would write."""

from __future__ import annotations

from onnx_import.ir.core.graph import constant
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Squeeze, Transpose, Unsqueeze
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.pattern import Match, Var, fuses, keeps_rank
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


@fuses(RULES, Var("x") * -1)
def negation(match: Match, rewriter: Rewriter) -> Replacement:
    return Unary(op="Neg", x=match.x)


def squeezed_axes(node: Squeeze) -> tuple[int, ...] | None:
    axes = node.axes and node.axes.ints
    return tuple(sorted(map(node.x.axis, axes))) if axes and node.x.rank else None


@RULES.on(Squeeze)
def dropped_axes(node: Squeeze, rewriter: Rewriter) -> Replacement:
    source, axes = rewriter.local(node.x), squeezed_axes(node)
    if isinstance(source, Reduce) and source.keepdims and axes:
        return source.replace(keepdims=False) if axes == source.reduced_axes() else None
    return None


@RULES.on(Reduce)
def reduction_of_transposed(node: Reduce, rewriter: Rewriter) -> Replacement:
    move, axes = rewriter.local(node.x), node.reduced_axes()
    if not isinstance(move, Transpose) or not move.perm or not axes or node.keepdims:
        return None
    kept = [source for axis, source in enumerate(move.perm) if axis not in axes]
    if kept != sorted(kept):
        return None
    return node.replace(x=move.x, axes=tuple(sorted(move.perm[axis] for axis in axes)))


@RULES.on(Squeeze)
def number_between_unit_axes(node: Squeeze, rewriter: Rewriter) -> Replacement:
    """Paddle copies a tensor as `(x[None] + [0])[0]`."""
    step, axes = rewriter.local(node.x), squeezed_axes(node)
    if not isinstance(step, Binary) or step.b.known is None or step.b.known.size != 1:
        return None
    inner = rewriter.local(step.a)
    if not isinstance(inner, Unsqueeze) or not axes or not keeps_rank(step.b, step.a):
        return None
    if axes != tuple(sorted(map(step.a.axis, inner.axes.ints or ()))):
        return None
    return step.replace(a=inner.x, b=constant(step.b.known.reshape(()), step.b.dtype))
