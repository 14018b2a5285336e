"""Products with 8-bit weights through oneDNN."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from onnx_import.codegen.runtime.kernels import cpu_operator, packed_copy


def call_onednn(
    kernel: Any, steps: Tensor, packed: Tensor, scale: Tensor, *bias_and_window: Any
) -> Tensor:
    codes = steps.short()
    zero_point = min(max(-int(codes.amin()), 0), 255)
    inputs = codes.add_(zero_point).byte(), 1.0, zero_point
    weights = packed, scale, torch.zeros_like(scale, dtype=torch.int64)
    output = 1.0, 0, torch.float32, "none", (), ""
    return kernel(*inputs, *weights, *bias_and_window, *output)


@functools.cache
def largest_safe_weight(product: Callable[[Tensor, Tensor], Tensor]) -> int:
    """0 without the kernel. Without VNNI, its sums of two products have 16 bits."""
    is_built = hasattr(torch.ops.onednn, "qconv_pointwise")
    is_fast = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (is_built and is_fast and torch.backends.mkldnn.is_available()):
        return 0
    ones = torch.ones(64, 64, dtype=torch.float32, device="cpu")
    sums = product(255 * ones, (127 * ones).char())
    return 127 if (sums == 64 * 127 * 255).all() else 64


def try_linear(steps: Tensor, weight: Tensor) -> Tensor:
    packed, ones = torch.ops.onednn.qlinear_prepack(weight, None), steps.new_ones(64)
    return call_onednn(torch.ops.onednn.qlinear_pointwise, steps, packed, ones, None)


def pack_int8(weight: Tensor, zero_point: Tensor) -> Tensor | None:
    """None where the kernel is missing, or could saturate."""
    steps = weight.short().sub_(zero_point[:, None]).contiguous()
    if steps.any() and steps.abs().max() <= largest_safe_weight(try_linear):
        return torch.ops.onednn.qlinear_prepack(steps.char(), None)
    return None


@functools.partial(cpu_operator, lambda x, w, *_: x.new_empty(*x.shape[:-1], len(w)))
def int8_linear(
    steps: Tensor,
    weight: Tensor,
    zero_point: Tensor,
    scale: Tensor,
    bias: Tensor | None,
) -> Tensor:
    """`steps` are bytes less their zero point, as floats."""
    packed = packed_copy(pack_int8, weight, zero_point)
    if packed is not None and steps.numel():
        kernel = torch.ops.onednn.qlinear_pointwise
        return call_onednn(kernel, steps, packed, scale, bias)
    y = F.linear(steps, weight.float().sub_(zero_point[:, None])).mul_(scale)
    return y if bias is None else y.add_(bias)
