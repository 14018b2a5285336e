# Nodes: Binary Cast Dequantize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N]

Outputs:
    y: float32 [N]
"""

import torch
from torch import Tensor, nn


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


def saturate_to(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Convert to a float8 type; what is too large becomes its largest number."""
    largest = torch.finfo(dtype).max
    return x.float().clamp(-largest, largest).to(dtype)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Buffer(torch.tensor(0.002))

    def forward(self, x: Tensor) -> Tensor:
        return dequantize(saturate_to(x / 0.002, torch.float8_e4m3fn), self.scale)
