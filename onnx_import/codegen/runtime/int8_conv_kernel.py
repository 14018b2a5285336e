"""Convolutions of images with 8-bit weights through oneDNN."""

import functools
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from onnx_import.codegen.runtime.int8_kernel import (
    as_codes,
    call_onednn,
    largest_safe_weight,
    safe_parts,
    sum_parts,
)
from onnx_import.codegen.runtime.kernels import cpu_operator, packed_copy

MIN_PRODUCTS = 400  # of each input element, to pay for finding its integer


def steps_of_grid(x: Tensor) -> tuple[Tensor, Tensor] | None:
    """`x` as whole steps and their size, if exactly that is what a quantizer left."""
    size = F.threshold(x.abs(), 0, torch.inf, inplace=True).amin()
    steps = (x / size).round_()
    span = steps.amax().clamp(min=0) - steps.amin().clamp(max=0)
    is_exact = span <= 255 and (steps * size).sub_(x).abs_().amax() == 0
    return (steps, size) if is_exact else None


def try_conv(codes: Tensor, weight: Tensor) -> Tensor:
    onednn, ones = torch.ops.onednn, codes.new_ones(64, dtype=torch.float32)
    window = [1, 1], [0, 0], [1, 1], 1
    packed = onednn.qconv_prepack(weight.view(64, 64, 1, 1), ones, 1.0, 0, *window)
    image = codes.view(1, 64, 8, 8)
    return call_onednn(onednn.qconv_pointwise, image, 0, packed, ones, None, *window)


def pack_int8_conv(window: Any, weight: Tensor, zero_point: Tensor) -> list:
    """Nothing where floats are faster, or where a part could have uneven groups."""
    (down, across), *_, groups = window
    if weight.shape[2:] == (1, 1) and down * across > 1:
        return []  # for these, oneDNN's threads overwrite each other's input
    parts = safe_parts(weight, zero_point, largest_safe_weight(try_conv))
    products = weight[:, :1].numel() / (down * across * groups)
    repeats = sum(len(rows) / len(weight) for rows, _ in parts)
    if products < MIN_PRODUCTS * repeats or (parts[1:] and groups > 1):
        return []
    pack, ones = torch.ops.onednn.qconv_prepack, torch.ones_like(zero_point).float()
    return [(rows, pack(p, ones[rows], 1.0, 0, *window)) for rows, p in parts]


def float_conv(
    x: Tensor, weight: Tensor, zero_point: Tensor, scale: Tensor, *rest: Any
) -> Tensor:
    weight = weight.float().sub_(zero_point.view(-1, 1, 1, 1))
    y = F.conv2d(x, weight.mul_(scale.view(-1, 1, 1, 1)), *rest)
    return y.contiguous(memory_format=torch.channels_last)


@functools.partial(cpu_operator, float_conv)
def int8_conv(
    x: Tensor,
    weight: Tensor,
    zero_point: Tensor,
    scale: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    groups: int,
) -> Tensor:
    """In integers where `x` lies on a grid, and else in floats."""
    window = stride, padding, dilation, groups
    parts = packed_copy(functools.partial(pack_int8_conv, window), weight, zero_point)
    if parts and x.numel() and (grid := steps_of_grid(x)):
        kernel, (steps, size) = torch.ops.onednn.qconv_pointwise, grid
        return sum_parts(kernel, *as_codes(steps), parts, scale * size, bias, *window)
    return float_conv(x, weight, zero_point, scale, bias, *window)


def convolve_image(x: Tensor, layer: Any, scale: Tensor, bias: Tensor | None) -> Tensor:
    """The result keeps the layout of `x`, as that of F.conv2d does."""
    defaults = {"stride": 1, "padding": 0, "dilation": 1, "groups": 1}
    *sizes, groups = (defaults | layer.settings).values()
    pairs = [(size, size) if isinstance(size, int) else size for size in sizes]
    y = int8_conv(x, layer.weight, layer.weight_zero_point, scale, bias, *pairs, groups)
    return y if x.stride(1) == 1 else y.contiguous()
