# Nodes: FakeQuantize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

import torch
from torch import Tensor, nn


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


def integer_range(dtype: torch.dtype, bits: int | None = None) -> tuple[int, int]:
    """The limits of an integer type, or of its low `bits`."""
    count = 2 ** (bits or 8 * dtype.itemsize)
    return (-count // 2, count // 2 - 1) if dtype.is_signed else (0, count - 1)


def round_through(x: Tensor) -> Tensor:
    """Round a temporary tensor. Gradients pass as if nothing had happened."""
    return x.round() + (x - x.detach()) if x.requires_grad else x.round_()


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


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.quantizer = FakeQuantize(torch.uint8, scale_shape=(3, 1))

    def forward(self, x: Tensor) -> Tensor:
        return self.quantizer(x)
