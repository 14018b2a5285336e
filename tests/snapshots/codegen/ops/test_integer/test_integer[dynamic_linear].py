# Nodes: DynamicLayer
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 7]

Outputs:
    y: float32 [N, 4]
"""

import functools
from collections.abc import Callable
from ctypes import c_float
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.utils.weak import WeakIdKeyDictionary


class Int8Layer(nn.Module):
    """An int8 weight with a scale and a zero point for each output channel."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.zeros(shape, dtype=torch.int8))
        self.weight_scale = nn.Buffer(torch.ones(shape[0]))
        self.weight_zero_point = nn.Buffer(torch.zeros(shape[0], dtype=torch.int8))

    def weight_steps(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Whole numbers as floats, which torch multiplies much faster than integers."""
        steps = self.weight.to(dtype).flatten(1)
        return steps.sub_(self.weight_zero_point[:, None]).view(self.weight.shape)


class Int8Linear(Int8Layer):
    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        super().__init__(out_features, in_features)
        self.bias = nn.Parameter(torch.zeros(out_features)) if bias else None


def cpu_operator(like: Callable[..., Tensor], function: Callable[..., Tensor]) -> Any:
    """Have torch.compile call `function`, and trace only `like` for the result's shape."""
    name = f"{function.__name__}_{id(function)}"  # another file may define it too
    key, library = f"model::{name}", torch.library
    library.define(key, library.infer_schema(function, mutates_args=()))
    library.impl(key, "cpu", function)
    library.register_fake(key, like)
    return getattr(torch.ops.model, name).default


def round_through(x: Tensor) -> Tensor:
    """Round a temporary tensor. Gradients pass as if nothing had happened."""
    return x.round() + (x - x.detach()) if x.requires_grad else x.round_()


def uint8_parameters(x: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and zero point that map the range of `x`, and zero, onto 0 to 255."""
    x = x.detach() if x.numel() else x.new_zeros(1)
    low, high = x.min().float().clamp(max=0), x.max().float().clamp(min=0)
    scale = torch.where(high == low, 1, (high - low) / 255)
    return scale, (-low / scale).round()


def dynamic_steps(x: Tensor) -> tuple[Tensor, Tensor]:
    """`x` in whole steps from zero, of which its range has 255, and the step's size."""
    scale, zero_point = uint8_parameters(x)
    steps = (x.float() / scale).clamp_max_(255 - zero_point)
    return round_through(steps), scale


def dynamic_linear(
    x: Tensor, weight: Tensor, zero_point: Tensor, scale: Tensor, bias: Tensor | None
) -> Tensor:
    steps, step = dynamic_steps(x)
    y = F.linear(steps, weight.float().sub_(zero_point[:, None])).mul_(step * scale)
    return (y if bias is None else y.add_(bias)).to(x.dtype)


def empty_product(x: Tensor, weight: Tensor, *_: Any) -> Tensor:
    return x.new_empty(*x.shape[:-1], len(weight))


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


def safe_parts(weight: Tensor, zero_point: Tensor, limit: int) -> list:
    """Summands within `limit`, each with the rows that still had weight left."""
    rest = weight.short().sub_(zero_point.view(-1, *[1] * (weight.ndim - 1)))
    rows, parts = torch.arange(len(rest), device="cpu"), []
    while limit and rest.any():
        parts.append((rows, part := rest.clamp(-limit, limit).char().contiguous()))
        is_left = rest.sub_(part).flatten(1).any(1)
        rows, rest = rows[is_left], rest[is_left]
    return parts


ZERO = torch.zeros(1, dtype=torch.int64, device="cpu")  # the weights' zero point


def call_onednn(
    kernel: Any, codes: Tensor, offset: int, packed: Tensor, scale: Tensor, *rest: Any
) -> Tensor:
    """The input is `codes - offset`. `rest` is the bias, then a convolution's window."""
    output = 1.0, 0, torch.float32, "none", (), ""
    return kernel.default(codes, 1.0, offset, packed, scale, ZERO, *rest, *output)


def try_linear(codes: Tensor, weight: Tensor) -> Tensor:
    onednn, ones = torch.ops.onednn, codes.new_ones(64, dtype=torch.float32)
    packed = onednn.qlinear_prepack(weight, None)
    return call_onednn(onednn.qlinear_pointwise, codes, 0, packed, ones, None)


def pack_int8(weight: Tensor, zero_point: Tensor) -> list:
    parts = safe_parts(weight, zero_point, largest_safe_weight(try_linear))
    return [(rows, torch.ops.onednn.qlinear_prepack(p, None)) for rows, p in parts]


COPIES = WeakIdKeyDictionary()


def fingerprint(weight: Tensor) -> object:
    if weight.is_inference():  # these do not count their changes
        return weight.numpy().tobytes()
    return weight.untyped_storage(), weight.data_ptr(), weight._version


def packed_copy(pack: Callable[..., Any], *weights: Tensor) -> Any:
    """`pack(*weights)`, kept until they change or are freed."""
    state, copy = [*map(fingerprint, weights)], COPIES.get(weights[0])
    if copy is None or copy[0] != state:
        copy = COPIES[weights[0]] = state, pack(*weights)
    return copy[1]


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


def is_cpu_inference(x: Tensor) -> bool:
    """Kernels are for float32 on a CPU, and have no derivative and no export."""
    is_exported = torch.compiler.is_exporting() or torch.jit.is_tracing()
    if torch.is_grad_enabled() or is_exported:
        return False
    is_float32 = x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return x.is_cpu and is_float32 and forward_ad._current_level < 0


class DynamicQuantizedLinear(Int8Linear):
    """A linear layer that rounds its input to 8 bits on every call."""

    def forward(self, x: Tensor) -> Tensor:
        weights = self.weight, self.weight_zero_point, self.weight_scale, self.bias
        if is_cpu_inference(x) and self.weight_scale.dtype == x.dtype:
            return dynamic_int8_linear(x, *weights)
        return dynamic_linear(x, *weights)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = DynamicQuantizedLinear(7, 4)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x)
