"""Steps on bools, which exporters take through integers since old opsets lack them."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import is_nonzero
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Expand, Rearrangement
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


def _mask_behind(value: Value, rewriter: Rewriter) -> Value | None:
    """The bools that `value` holds as integers."""
    cast = rewriter.local(value)
    if isinstance(cast, Cast) and cast.x.dtype is DType.BOOL and cast.to.is_integer:
        return cast.x
    return None


def _reduced_mask(value: Value, rewriter: Rewriter) -> Reduce | None:
    node = rewriter.local(value)
    if not isinstance(node, Reduce) or node.op not in ("Min", "Max"):
        return None
    # The maximum of no integers is the lowest one, which counts as true.
    axes = node.reduced_axes()
    if node.op == "Max" and not (axes and all(is_nonzero(node.x.dim(a)) for a in axes)):
        return None
    mask = _mask_behind(node.x, rewriter)
    return None if mask is None else node.replace(x=mask)


@RULES.on(Cast)
def any_or_all(node: Cast, rewriter: Rewriter) -> Replacement:
    if node.to is not DType.BOOL:
        return None
    view = rewriter.local(node.x)
    if not isinstance(view, Rearrangement):
        return _reduced_mask(node.x, rewriter)
    reduced = _reduced_mask(view.x, rewriter)
    return reduced and view.replace(x=rewriter.add(reduced))


@RULES.on(Cast)
def copied_mask(node: Cast, rewriter: Rewriter) -> Replacement:
    """Paddle copies a mask as `(x.long() + [0]).bool()`, which gives a scalar an axis."""
    total = rewriter.local(node.x)
    if node.to is not DType.BOOL or not isinstance(total, Binary) or total.op != "Add":
        return None
    mask = _mask_behind(total.a, rewriter)
    if mask is None or total.b.shape != (1,) or total.b.ints != [0]:
        return None
    return Expand(x=mask, shape=constant([1]))
