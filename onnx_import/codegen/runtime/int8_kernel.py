"""Products with 8-bit weights through oneDNN."""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from onnx_import.codegen.runtime.kernels import linear_operator, packed_copy


def onednn_linear(
    steps: Tensor, packed: Tensor, scale: Tensor, bias: Tensor | None
) -> Tensor:
    codes = steps.short()
    zero_point = min(max(-int(codes.min()), 0), 255)
    inputs = codes.add_(zero_point).byte(), 1.0, zero_point
    weights = packed, scale, torch.zeros_like(scale, dtype=torch.int64), bias
    output = 1.0, 0, torch.float32, "none", (), ""
    return torch.ops.onednn.qlinear_pointwise(*inputs, *weights, *output)


@functools.cache
def largest_safe_weight() -> int:
    """0 without the kernel. Without VNNI, its sums of two products have 16 bits."""
    is_built = hasattr(torch.ops.onednn, "qlinear_prepack")
    is_fast = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (is_built and is_fast and torch.backends.mkldnn.is_available()):
        return 0
    ones = torch.ones(64, 64, dtype=torch.float32, device="cpu")
    packed = torch.ops.onednn.qlinear_prepack((127 * ones).char(), None)
    sums = onednn_linear(255 * ones, packed, ones[0], None)
    return 127 if (sums == 64 * 127 * 255).all() else 64


def pack_int8(weight: Tensor, zero_point: Tensor) -> Tensor | None:
    """None where the kernel is missing, or could saturate."""
    steps = weight.short().sub_(zero_point[:, None]).contiguous()
    if steps.any() and steps.abs().max() <= largest_safe_weight():
        return torch.ops.onednn.qlinear_prepack(steps.char(), None)
    return None


@linear_operator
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
        return onednn_linear(steps, packed, scale, bias)
    y = F.linear(steps, weight.float().sub_(zero_point[:, None])).mul_(scale)
    return y if bias is None else y.add_(bias)
