from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.rare.warping import AffineGrid, DeformConv, GridSample

_MODES = {"linear": "bilinear", "nearest": "nearest", "cubic": "bicubic"}


@implements(GridSample)
def grid_sample(node: GridSample, ctx: Context) -> Expr:
    if (node.rank or 0) > (4 if node.mode == "cubic" else 5):
        raise UnsupportedError(f"PyTorch has no {node.mode} sampling of {node.x!r}")
    if node.x.dtype in (DType.STRING, DType.COMPLEX64, DType.COMPLEX128):
        raise UnsupportedError(f"PyTorch cannot sample {node.x!r}")
    x, grid, dtype = ctx.tensor(node.x), ctx.tensor(node.grid), node.x.dtype
    if is_mixed := dtype is not node.grid.dtype:
        is_wide = max(dtype.bits, node.grid.dtype.bits) > 32 or dtype.is_integer
        x, grid = (x.double(), grid.double()) if is_wide else (x.float(), grid.float())
    if node.rank == 3:  # sample the middle of an image that is one pixel high
        x, grid = x.unsqueeze(2), F.pad(grid, (0, 1)).unsqueeze(1)
    y = F.grid_sample(
        x,
        grid,
        mode=unless(_MODES[node.mode], "bilinear"),
        padding_mode=unless(node.padding_mode, "zeros"),
        align_corners=node.align_corners,
    )
    y = y.squeeze(2) if node.rank == 3 else y
    return y.to(ctx.dtype(node.x)) if is_mixed else y


@implements(AffineGrid)
def affine_grid(node: AffineGrid, ctx: Context) -> Expr:
    theta, size = ctx.tensor(node.theta), ctx.ints(node.size)
    return F.affine_grid(theta, size, align_corners=node.align_corners)


@implements(DeformConv)
def deform_conv(node: DeformConv, ctx: Context) -> Expr:
    return ctx.helper("deform_conv")(
        ctx.tensor(node.x),
        ctx.tensor(node.offset),
        ctx.tensor(node.weight),
        stride=node.window.strides,
        padding=node.window.before,
        dilation=node.window.dilations,
        bias=ctx.optional(node.bias),
        mask=ctx.optional(node.mask),
    )
