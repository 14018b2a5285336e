"""The ATen functions that stand for layers."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.shapes import length, requested_shape
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.exporters.aten import AtenCall, Call, function
from onnx_import.ir.nodes.norm import GroupNorm, LayerNorm
from onnx_import.ir.nodes.rare.warping import AffineGrid, GridSample
from onnx_import.ir.reader.raw import RawNode


@function("layer_norm")
def layer_norm(call: Call) -> LayerNorm:
    x, shape = call.tensor(), call.sizes("normalized_shape")
    if shape is None or not (count := length(shape)):
        raise UnsupportedError("the length of normalized_shape must be known")
    scale, bias, eps = call.optional(), call.optional(), call.number("eps", 1e-5)
    call.flag("cudnn_enable")
    return LayerNorm(x=x, axis=-count, scale=scale, bias=bias, epsilon=eps)


@function("group_norm")
def group_norm(call: Call) -> GroupNorm:
    x, groups = call.tensor(), call.integer("num_groups")
    scale, bias, eps = call.optional(), call.optional(), call.number("eps", 1e-5)
    call.flag("cudnn_enabled")
    return GroupNorm(x=x, groups=groups, scale=scale, bias=bias, epsilon=eps)


@function("embedding")
def embedding(call: Call) -> Value:
    weight, indices = call.tensor(), call.tensor()
    for name in ("padding_idx", "scale_grad_by_freq", "sparse"):
        call.integer(name, 0)  # these concern only the gradients
    return call.raw.op("Gather", weight, indices)


@function("embedding_bag")
def embedding_bag(call: Call) -> AtenCall:
    weight, indices, offsets = call.floats(), call.tensor(), call.tensor()
    by_frequency, mode = call.flag("scale_grad_by_freq"), call.integer("mode", 0)
    call.flag("sparse")
    factors, has_end = call.optional(), call.flag("include_last_offset")
    if call.integer("padding_idx", -1) != -1:
        raise UnsupportedError("padding_idx is not supported")
    bags = TensorType(weight.dtype, (offsets.dim(0) - int(has_end), weight.dim(1)))
    return call.node(
        [bags, *[TensorType(indices.dtype)] * 3],
        weight,
        indices,
        offsets,
        scale_grad_by_freq=by_frequency or None,
        mode=mode or None,
        per_sample_weights=factors,
        include_last_offset=has_end or None,
    )


def numbered(name: str, number: int, *meanings: str) -> str:
    if number not in range(len(meanings)):
        raise UnsupportedError(f"{name}={number} is not supported")
    return meanings[number]


@function("grid_sampler", "grid_sampler_2d", "grid_sampler_3d")
def grid_sampler(call: Call) -> GridSample:
    x, grid = call.tensor(), call.tensor()
    mode, padding = call.integer("interpolation_mode"), call.integer("padding_mode")
    return GridSample(
        x=x,
        grid=grid,
        mode=numbered("interpolation_mode", mode, "linear", "nearest", "cubic"),
        padding_mode=numbered("padding_mode", padding, "zeros", "border", "reflection"),
        # Before PyTorch 1.3 there was no choice.
        align_corners=call.flag("align_corners", True),
    )


@function("affine_grid_generator")
def affine_grid_generator(call: Call) -> AffineGrid:
    theta, size = call.tensor(), call.sizes("size")
    if size is None:
        raise InvalidModelError("its size is missing")
    corners = call.flag("align_corners", True)
    return AffineGrid(theta=theta, size=size, align_corners=corners)


@function(*(f"adaptive_{op}_pool{rank}d" for op in ("avg", "max") for rank in "123"))
def adaptive_pool(call: Call) -> AtenCall:
    x, size = call.floats(), call.sizes("output_size")
    rank = int(call.function[-2])
    if size is None or length(size) not in (rank, None):
        raise InvalidModelError(f"its output_size must have {rank} elements")
    sizes = requested_shape(size) or [None] * rank
    shape = x.shape and [*x.shape[:-rank], *sizes]
    types = [tensor_type(x.dtype, shape)]
    if "avg" in call.function:
        return call.node(types, x, output_size=size)
    types.append(tensor_type(DType.INT64, shape))
    return call.node(types, x, output_size=size, return_indices=True)


@function("max_unpool2d", "max_unpool3d")
def max_unpool(call: Call) -> Value:
    """Limits: the input has a batch axis."""
    raw, x, indices = call.raw, call.tensor(), call.tensor()
    size = call.sizes("output_size")
    for name in ("stride", "padding"):
        call.sizes(name)  # output_size says all that they do
    if size is None or x.rank != int(call.function[-2]) + 2:
        raise UnsupportedError(f"it needs an output_size, and a batch in {x!r}")
    return _scatter_into_planes(raw, x, indices, size)


def _scatter_into_planes(raw: RawNode, x: Value, indices: Value, size: Value) -> Value:
    planes = constant([x.dim(0), x.dim(1)])
    zeros = raw.op(
        "Expand", constant(0, x.dtype), raw.op("Concat", planes, size, axis=0)
    )
    flat = (raw.op("Reshape", v, constant([0, 0, -1])) for v in (zeros, indices, x))
    y = raw.op("ScatterElements", *flat, axis=2)
    return raw.op("Reshape", y, raw.op("Shape", zeros))
