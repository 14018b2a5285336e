"""Products with 8-bit weights through oneDNN."""

import functools
from collections.abc import Callable
from ctypes import c_float
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from onnx_import.codegen.runtime.kernels import cpu_operator, empty_product, packed_copy
from onnx_import.codegen.runtime.quantizing import dynamic_steps

ZERO = torch.zeros(1, dtype=torch.int64, device="cpu")  # the weights' zero point


def call_onednn(
    kernel: Any, codes: Tensor, offset: int, packed: Tensor, scale: Tensor, *rest: Any
) -> Tensor:
    """The input is `codes - offset`. `rest` is the bias, then a convolution's window."""
    output = 1.0, 0, torch.float32, "none", (), ""
    return kernel.default(codes, 1.0, offset, packed, scale, ZERO, *rest, *output)


def sum_parts(
    kernel: Any, codes: Tensor, offset: int, parts: list, scale: Tensor, *rest: Any
) -> Tensor:
    """`call_onednn` for a weight that was packed in parts."""
    y = call_onednn(kernel, codes, offset, parts[0][1], scale, *rest)
    for rows, packed in parts[1:]:
        more = call_onednn(kernel, codes, offset, packed, scale[rows], None, *rest[1:])
        if more.shape == y.shape:
            y += more
        else:
            dim = 1 if rest[1:] else -1
            y.movedim(dim, -1).index_add_(-1, rows, more.movedim(dim, -1))
    return y


def as_codes(steps: Tensor) -> tuple[Tensor, int]:
    """Whole numbers that span at most 255, as bytes and their offset."""
    codes = steps.short()
    offset = min(max(-int(codes.amin()), 0), 255)
    return codes.add_(offset).byte(), offset


@functools.cache
def largest_safe_weight(product: Callable[[Tensor, Tensor], Tensor]) -> int:
    """0 without the kernel. Without VNNI, its sums of two products have 16 bits."""
    is_built = hasattr(torch.ops.onednn, "qconv_pointwise")
    is_fast = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (is_built and is_fast and torch.backends.mkldnn.is_available()):
        return 0
    ones = torch.ones(64, 64, dtype=torch.float32, device="cpu")
    sums = product((255 * ones).byte(), (127 * ones).char())
    return 127 if (sums == 64 * 127 * 255).all() else 64


def try_linear(codes: Tensor, weight: Tensor) -> Tensor:
    onednn, ones = torch.ops.onednn, codes.new_ones(64, dtype=torch.float32)
    packed = onednn.qlinear_prepack(weight, None)
    return call_onednn(onednn.qlinear_pointwise, codes, 0, packed, ones, None)


def safe_parts(weight: Tensor, zero_point: Tensor, limit: int) -> list:
    """Summands within `limit`, each with the rows that still had weight left."""
    rest = weight.short().sub_(zero_point.view(-1, *[1] * (weight.ndim - 1)))
    rows, parts = torch.arange(len(rest), device="cpu"), []
    while limit and rest.any():
        parts.append((rows, part := rest.clamp(-limit, limit).char().contiguous()))
        is_left = rest.sub_(part).flatten(1).any(1)
        rows, rest = rows[is_left], rest[is_left]
    return parts


def pack_int8(weight: Tensor, zero_point: Tensor) -> list:
    parts = safe_parts(weight, zero_point, largest_safe_weight(try_linear))
    return [(rows, torch.ops.onednn.qlinear_prepack(p, None)) for rows, p in parts]


@functools.partial(cpu_operator, empty_product)
def int8_linear(steps: Tensor, weight: Tensor, zero_point: Tensor) -> Tensor:
    """`steps` are bytes less their zero point, as floats."""
    parts = packed_copy(pack_int8, weight, zero_point)
    if not (parts and steps.numel()):
        return F.linear(steps, weight.float().sub_(zero_point[:, None]))
    kernel, ones = torch.ops.onednn.qlinear_pointwise, steps.new_ones(len(weight))
    return sum_parts(kernel, *as_codes(steps), parts, ones, None)


def dynamic_linear(
    x: Tensor, weight: Tensor, zero_point: Tensor, scale: Tensor, bias: Tensor | None
) -> Tensor:
    steps, step = dynamic_steps(x)
    y = F.linear(steps, weight.float().sub_(zero_point[:, None])).mul_(step * scale)
    return (y if bias is None else y.add_(bias)).to(x.dtype)


@functools.partial(cpu_operator, empty_product)
def dynamic_int8_linear(
    x: Tensor, weight: Tensor, zero_point: Tensor, scale: Tensor, bias: Tensor | None
) -> Tensor:
    """`dynamic_linear` on the kernel. C floats round as 0-d tensors do, but faster."""
    parts = packed_copy(pack_int8, weight, zero_point)
    if parts and x.numel():
        low, high = min(x.amin().item(), 0), max(x.amax().item(), 0)
        step = c_float(c_float(high - low).value / 255).value
        if torch.finfo(x.dtype).tiny <= step < torch.inf:
            offset = round(c_float(-low / step).value)
            steps = x / step
            if high / step + offset > 255.25:
                steps.clamp_max_(255 - offset)
            # This sum rounds, and leaves the whole number in the float's lowest byte.
            codes = steps.add_(1.5 * 2**23).view(torch.int32).byte().add_(offset)
            kernel = torch.ops.onednn.qlinear_pointwise
            return sum_parts(kernel, codes, offset, parts, step * scale, bias)
    return dynamic_linear(x, weight, zero_point, scale, bias)
