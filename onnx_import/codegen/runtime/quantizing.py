"""Between floats and the integers that stand for them."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def spread(values: Tensor, x: Tensor, dim: int, block_size: int = 0) -> Tensor:
    """Make values for each index of an axis, or for each block, broadcast with `x`."""
    if block_size and values.numel() > 1:
        return values.repeat_interleave(block_size, dim).narrow(dim, 0, x.shape[dim])
    if values.numel() == 1:
        return values.reshape(())
    return values.reshape(-1, *[1] * (x.ndim - 1 - dim % x.ndim))


def integer_range(dtype: torch.dtype, bits: int | None = None) -> tuple[int, int]:
    """The limits of an integer type, or of its low `bits`."""
    count = 2 ** (bits or 8 * dtype.itemsize)
    return (-count // 2, count // 2 - 1) if dtype.is_signed else (0, count - 1)


def quantize(
    x: Tensor,
    scale: Tensor | float,
    zero_point: Tensor | int,
    dtype: torch.dtype,
    bits: int | None = None,
) -> Tensor:
    steps = (x.float() / scale).round() + zero_point
    return steps.clamp(*integer_range(dtype, bits)).to(dtype)


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


def round_through(x: Tensor) -> Tensor:
    """Round a temporary tensor. Gradients pass as if nothing had happened."""
    return x.round() + (x - x.detach()) if x.requires_grad else x.round_()


def uint8_parameters(x: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and zero point that map the range of `x`, and zero, onto 0 to 255."""
    x = x.detach() if x.numel() else x.new_zeros(1)
    low, high = x.min().float().clamp(max=0), x.max().float().clamp(min=0)
    scale = torch.where(high == low, 1, (high - low) / 255)
    return scale, (-low / scale).round()


def quantize_dynamically(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`x` as uint8, with its scale and zero point."""
    scale, zero_point = uint8_parameters(x)
    codes = quantize(x, scale, zero_point, torch.uint8)
    return codes, scale.to(x.dtype), zero_point.to(torch.uint8)


def dynamic_steps(x: Tensor) -> tuple[Tensor, Tensor]:
    """`x` in whole steps from zero, of which its range has 255, and the step's size."""
    scale, zero_point = uint8_parameters(x)
    steps = (x.float() / scale).clamp_max_(255 - zero_point)
    return round_through(steps), scale


def with_quantized_state(
    cell: Callable[..., list[Tensor]],
) -> Callable[..., list[Tensor]]:
    """An LSTM step that first rounds its hidden state to 8 bits."""

    def step(
        x: Tensor, weight: Tensor, bias: Tensor, h: Tensor, c: Tensor
    ) -> list[Tensor]:
        steps, scale = dynamic_steps(h)
        return cell(x, weight, bias, (steps * scale).to(h.dtype), c)

    return step


class Quantizer(nn.Module):
    """Holds a scale and a zero point. `bits` narrows the range of `dtype`."""

    def __init__(
        self,
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
        bits: int | None = None,
    ) -> None:
        super().__init__()
        self.bits = bits
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=dtype))


class Quantize(Quantizer):
    def forward(self, x: Tensor) -> Tensor:
        dtype = self.zero_point.dtype
        return quantize(x, self.scale, self.zero_point, dtype, self.bits)


class Dequantize(Quantizer):
    def forward(self, x: Tensor) -> Tensor:
        return dequantize(x, self.scale, self.zero_point)


class FakeQuantize(Quantizer):
    """Rounds to the values that the integers can stand for. Gradients pass through."""

    def forward(self, x: Tensor) -> Tensor:
        low, high = integer_range(self.zero_point.dtype, self.bits)
        zero_point = self.zero_point.float()
        # With tensors for bounds, two one-sided clamps are 4 times faster than clamp.
        steps = (x.float() / self.scale).clamp_min_(low - zero_point)
        steps = steps.clamp_max_(high - zero_point)
        steps = round_through(steps).add_(0.0)  # integers have no -0.0
        return steps.mul_(self.scale).to(x.dtype)


class QuantizedWeight(nn.Module):
    """A tensor that is stored quantized. Calling it gives the floats."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        self.values = nn.Buffer(torch.zeros(shape, dtype=dtype))
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=torch.int32))

    def forward(self) -> Tensor:
        return dequantize(self.values, self.scale, self.zero_point)
