# Nodes: StaticLayer
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [2, 4, 7, 7]

Outputs:
    y: uint8 [2, 4, 3, 7]
"""

import functools
from collections.abc import Callable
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


def integer_range(dtype: torch.dtype, bits: int | None = None) -> tuple[int, int]:
    """The limits of an integer type, or of its low `bits`."""
    count = 2 ** (bits or 8 * dtype.itemsize)
    return (-count // 2, count // 2 - 1) if dtype.is_signed else (0, count - 1)


class StaticInt8Layer(Int8Layer):
    """Integers in and out.

    Where float32 would round a sum, the input goes through `digit_bits` bits at a time.
    """

    def __init__(
        self, shape: tuple[int, ...], dtype: torch.dtype, bias: bool, digit_bits: int
    ) -> None:
        super().__init__(*shape)
        self.digit_bits = digit_bits
        self.bias = (
            nn.Buffer(torch.zeros(shape[0], dtype=torch.int32)) if bias else None
        )
        self.input_scale = nn.Buffer(torch.ones(()))
        self.input_zero_point = nn.Buffer(torch.zeros((), dtype=torch.int32))
        self.output_scale = nn.Buffer(torch.ones(()))
        self.output_zero_point = nn.Buffer(torch.zeros((), dtype=dtype))

    def multiply(self, steps: Tensor) -> Tensor:
        raise NotImplementedError

    def sums(self, x: Tensor) -> Tensor:
        steps = x.float().sub_(self.input_zero_point)
        if self.digit_bits == 8:
            return self.multiply(steps)
        places = [2**bit for bit in range(0, 8, self.digit_bits)]
        digits = (steps.div(p).trunc_().fmod_(2**self.digit_bits) for p in places)
        parts = (self.multiply(d).int().mul_(p) for d, p in zip(digits, places))
        return sum(parts, next(parts))

    def requantize(self, sums: Tensor) -> Tensor:
        """The output channels are the last axis."""
        if self.bias is not None:
            sums = sums.int().add_(self.bias)
        scale = self.input_scale * self.weight_scale / self.output_scale
        steps = sums.float().mul_(scale.float()).round_().add_(self.output_zero_point)
        dtype = self.output_zero_point.dtype
        return steps.clamp_(*integer_range(dtype)).to(dtype)


def convolve(x: Tensor, weight: Tensor, **settings: Any) -> Tensor:
    return (F.conv1d, F.conv2d, F.conv3d)[weight.ndim - 3](x, weight, **settings)


class QuantizedConv(StaticInt8Layer):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        dtype: torch.dtype,
        bias: bool = True,
        digit_bits: int = 8,
        **settings: Any,
    ) -> None:
        shape = (out_channels, in_channels // settings.get("groups", 1), *kernel_size)
        super().__init__(shape, dtype, bias, digit_bits)
        self.settings = settings

    def multiply(self, steps: Tensor) -> Tensor:
        # Some of torch's algorithms are not exact on whole numbers.
        return convolve(steps, self.weight_steps(), **self.settings).round_()

    def forward(self, x: Tensor) -> Tensor:
        return self.requantize(self.sums(x).movedim(1, -1)).movedim(-1, 1)


def as_codes(steps: Tensor) -> tuple[Tensor, int]:
    """Whole numbers that span at most 255, as bytes and their offset."""
    codes = steps.short()
    offset = min(max(-int(codes.amin()), 0), 255)
    return codes.add_(offset).byte(), offset


def cpu_operator(like: Callable[..., Tensor], function: Callable[..., Tensor]) -> Any:
    """Have torch.compile call `function`, and trace only `like` for the result's shape."""
    name = f"{function.__name__}_{id(function)}"  # another file may define it too
    key, library = f"model::{name}", torch.library
    library.define(key, library.infer_schema(function, mutates_args=()))
    library.impl(key, "cpu", function)
    library.register_fake(key, like)
    return getattr(torch.ops.model, name).default


def float_conv(
    x: Tensor, weight: Tensor, zero_point: Tensor, scale: Tensor, *rest: Any
) -> Tensor:
    weight = weight.float().sub_(zero_point.view(-1, 1, 1, 1))
    y = F.conv2d(x, weight.mul_(scale.view(-1, 1, 1, 1)), *rest)
    return y.contiguous(memory_format=torch.channels_last)


MIN_PRODUCTS = 400  # of each input element, to pay for finding its integer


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


def steps_of_grid(x: Tensor) -> tuple[Tensor, Tensor] | None:
    """`x` as whole steps and their size, if exactly that is what a quantizer left."""
    size = F.threshold(x.abs(), 0, torch.inf, inplace=True).amin()
    steps = (x / size).round_()
    span = steps.amax().clamp(min=0) - steps.amin().clamp(max=0)
    is_exact = span <= 255 and (steps * size).sub_(x).abs_().amax() == 0
    return (steps, size) if is_exact else None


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


def is_cpu_inference(x: Tensor) -> bool:
    """Kernels are for float32 on a CPU, and have no derivative and no export."""
    is_exported = torch.compiler.is_exporting() or torch.jit.is_tracing()
    if torch.is_grad_enabled() or is_exported:
        return False
    is_float32 = x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return x.is_cpu and is_float32 and forward_ad._current_level < 0


class FastQuantizedConv(QuantizedConv):
    def multiply(self, steps: Tensor) -> Tensor:
        if is_cpu_inference(steps):
            ones = steps.new_ones(len(self.weight))
            return convolve_image(steps, self, ones, None).round_()
        return super().multiply(steps)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = FastQuantizedConv(
            4, 4, kernel_size=(3, 3), dtype=torch.uint8, stride=(2, 1), groups=2
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(F.pad(x, (1, 1, 0, 1), value=121))
