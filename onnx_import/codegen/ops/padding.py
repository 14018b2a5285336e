from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.windows import per_axis
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import INT, list_of
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.sizes import Dim, is_nonnegative
from onnx_import.ir.nodes.padding import Pad

_TORCH_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def _from_last_axis(node: Pad) -> list[Dim] | None:
    """The pads in F.pad's order."""
    amounts, rank = node.amounts(), node.x.rank
    if not amounts or (rank is None and max(amounts) >= 0):
        return None
    axes = range((rank or 0) - 1, min(amounts) - 1, -1)
    return [pad for axis in axes for pad in amounts.get(axis, (0, 0))]


def _torch_pads(node: Pad, ctx: Context) -> Expr:
    if (pads := _from_last_axis(node)) is not None:
        return per_axis(pads)
    ndim = node.x.rank or ctx.tensor(node.x).ndim
    axes = [] if node.axes is None else [ctx.ints(node.axes)]
    return ctx.let(
        ctx.helper("reorder_pads")(ctx.ints(node.pads), ndim, *axes),
        "pads",
        list_of(INT),
    )


def _torch_can_repeat(node: Pad, pads: list[Dim]) -> bool:
    """Whether F.pad has this mode for this rank, type and amounts."""
    x = node.x
    if x.rank is None or not x.dtype.is_trainable or not 0 < len(pads) <= 6:
        return False
    if x.rank - len(pads) // 2 not in (1, 2) or not all(map(is_nonnegative, pads)):
        return False
    if node.mode == "edge":
        return True
    # F.pad wraps or reflects only once. So does onnxruntime reflect.
    for index, pad in enumerate(pads):
        spare = x.dim(-1 - index // 2) - pad - (1 if node.mode == "reflect" else 0)
        if isinstance(spare, int):
            if spare < 0:
                return False
        elif node.mode == "wrap" and pad not in (0, 1):
            return False
    return True


def _may_crop_padding(node: Pad) -> bool:
    """Whether one end may crop what the other adds, which F.pad refuses."""
    if (amounts := node.amounts()) is None:
        return True
    for axis, (before, after) in amounts.items():
        if isinstance(before, int) and isinstance(after, int) and before * after < 0:
            size = node.x.dim(axis)
            if -min(before, after) > (size if isinstance(size, int) else 1):
                return True
    return False


def _constant_pad(node: Pad, x: Expr, ctx: Context) -> Expr:
    fill, dtype, pads = node.fill, node.x.dtype, _torch_pads(node, ctx)
    if dtype is DType.STRING:
        text = [] if fill is None else [ctx.tensor(fill).item()]
        return ctx.helper("pad_strings")(x, pads, "constant", *text)
    if not _may_crop_padding(node):
        if fill is None:
            return F.pad(x, pads)
        # F.pad takes its value as a double.
        is_exact = dtype.is_float or fill.scalar is None or abs(fill.scalar) <= 2**53
        if ctx.is_number(fill) and is_exact:
            return F.pad(x, pads, value=unless(ctx.scalar(fill), 0))
    return ctx.helper("pad_with")(x, pads, value=ctx.optional(fill))


@implements(Pad)
def pad(node: Pad, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.mode == "constant":
        return _constant_pad(node, x, ctx)
    if node.x.dtype is DType.STRING:
        return ctx.helper("pad_strings")(x, _torch_pads(node, ctx), node.mode)
    mode = _TORCH_MODES[node.mode]
    if pads := _from_last_axis(node):
        pads += [0, 0] * ((node.x.rank or 0) - 2 - len(pads) // 2)
        if _torch_can_repeat(node, pads):
            return F.pad(x, per_axis(pads), mode=mode)
    return ctx.helper("pad_repeating")(x, _torch_pads(node, ctx), mode=mode)
