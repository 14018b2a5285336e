# Nodes: Dequantize Gather
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    i: int64 [2]

Outputs:
    y: float32 [2, 2]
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


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


class Dequantize(Quantizer):
    def forward(self, x: Tensor) -> Tensor:
        return dequantize(x, self.scale, self.zero_point)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(
            torch.tensor([[157, 212], [168, 87], [69, 234]], dtype=torch.uint8)
        )
        self.dequantize = Dequantize(torch.uint8)

    def forward(self, i: Tensor) -> Tensor:
        return self.dequantize(self.constant[i])
