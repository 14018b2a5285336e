from __future__ import annotations

from typing import Any

import numpy as np

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import python_values
from onnx_import.codegen.ops.shared.interpolation import (
    as_fraction,
    may_shrink_to_one,
    scale_factor,
    torch_mode,
)
from onnx_import.codegen.ops.shared.windows import per_axis
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import FLOAT, LIST, list_of
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.resize import Resize, Target


def _interpolate(
    node: Resize, x: Expr, targets: dict[int, Target], ctx: Context
) -> Expr | None:
    """A call of F.interpolate, if that is exact. Channels may come first or last."""
    rank = node.rank
    if rank not in (3, 4, 5) or not targets or 0 in targets:
        return None
    is_last = 1 in targets
    if is_last and rank - 1 in targets:
        return None
    axes = []
    for axis in range(1, rank - 1) if is_last else range(2, rank):
        old = node.x.dim(axis)
        axes.append((old, *targets.get(axis, Target(old))))
    if (mode := torch_mode(node, axes)) is None:
        return None
    function = F.interpolate
    factors = tuple(scale_factor(*axis) for axis in axes)
    extent: dict[str, Any]
    if None in factors:
        extent = {"size": per_axis([new or 0 for _, new, _ in axes])}
    else:
        extent = {"scale_factor": factors[0] if len(set(factors)) == 1 else factors}
    if node.coordinates == "pytorch_half_pixel" and node.mode != "nearest":
        if any(may_shrink_to_one(*axis) for axis in axes):
            if any(scale is not None for _, _, scale in axes):
                return None
            function = ctx.helper("interpolate_half_pixel")
    y = function(
        x.movedim(-1, 1) if is_last else x,
        **extent,
        mode=mode,
        align_corners=unless(node.coordinates == "align_corners", False),
    )
    return y.movedim(1, -1) if is_last else y


def _floats(value: Value, ctx: Context) -> Any:
    if value.array is None:
        return ctx.tensor(value).tolist()
    return tuple(python_values(value.array.astype(np.float32)))


def _new_size(x: Expr, axis: int, target: Target, ctx: Context) -> Expr:
    if target.size is not None:
        return ctx.dim(target.size)
    assert target.scale is not None
    if (fraction := as_fraction(target.scale)) is None:
        return ctx.helper("scaled_size")(x, (target.scale,), (axis,))[0]
    size = x.shape[axis]
    scaled = size if fraction.numerator == 1 else size * fraction.numerator
    return scaled // fraction.denominator


def _known_extent(
    node: Resize, x: Expr, targets: dict[int, Target], ctx: Context
) -> dict[str, Any]:
    if node.roi is not None:  # it has a range for every listed axis
        axes = node.listed_axes() or []
        targets = {axis: targets.get(axis, Target(node.x.dim(axis))) for axis in axes}
    scales = [t.scale and python_values(np.float32(t.scale)) for t in targets.values()]  # type: ignore[arg-type]
    return {
        "size": tuple(_new_size(x, *item, ctx) for item in targets.items()),
        "dims": tuple(targets),
        "scales": tuple(scales) if any(scales) else None,
    }


def _run_time_extent(node: Resize, x: Expr, ctx: Context) -> dict[str, Any]:
    dims = [] if node.axes is None else [node.axes]
    size: Expr
    if node.sizes is None:
        scales = ctx.let(_floats(node.request, ctx), "scales", list_of(FLOAT))
        size = ctx.helper("scaled_size")(x, scales, *dims)
    elif node.policy == "stretch":
        size, scales = ctx.ints(node.sizes), None  # type: ignore[assignment]
    else:
        cover = unless(node.policy == "not_smaller", False)
        fitted = ctx.helper("fitted_size")(x, ctx.ints(node.sizes), *dims, cover=cover)
        size, scales = ctx.unpack(fitted, ["size", "scales"], LIST)
    return {"size": size, "dims": node.axes, "scales": scales}


@implements(Resize)
def resize(node: Resize, ctx: Context) -> Expr:
    if node.x.dtype is DType.STRING:
        raise UnsupportedError("strings cannot be resized")
    x, targets = ctx.tensor(node.x), node.targets()
    if targets is None:
        keywords = _run_time_extent(node, x, ctx)
    elif (call := _interpolate(node, x, targets, ctx)) is not None:
        return call
    else:
        keywords = _known_extent(node, x, targets, ctx)
        style = node.mode, node.coordinates, node.rounding
        if style == ("nearest", "asymmetric", "floor") and not keywords["scales"]:
            return ctx.helper("resize_nearest")(x, **keywords)
    if node.mode == "nearest":
        sampler = ctx.helper("Nearest")(node.rounding)
    else:
        sampler = ctx.helper("Interpolating")(
            cubic_a=node.cubic_a if node.mode == "cubic" else None,
            antialias=unless(node.antialias, False),
            exclude_outside=unless(node.exclude_outside, False),
        )
    if node.roi is not None:
        keywords["roi"] = _floats(node.roi, ctx)
        keywords["fill"] = unless(node.extrapolation, 0)
    is_whole = node.coordinates == "tf_crop_and_resize"  # what a missing roi means
    coordinates = "align_corners" if is_whole else node.coordinates
    return ctx.helper("resize")(x, sampler, coordinates, **keywords)
