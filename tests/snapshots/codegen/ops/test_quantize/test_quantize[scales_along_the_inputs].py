# Nodes: MatMul QuantizedWeight
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]

Outputs:
    y: float32 [N, 3]
"""

import torch
from torch import Tensor, nn


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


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


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = QuantizedWeight(
            shape=(3, 3), dtype=torch.int8, scale_shape=(3, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight()
