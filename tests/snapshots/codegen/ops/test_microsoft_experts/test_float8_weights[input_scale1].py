# Nodes: Binary Float8Linear
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float16 [3, 12]

Outputs:
    y: float16 [3, 5]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def saturate_to(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Convert to a float8 type; what is too large becomes its largest number."""
    largest = torch.finfo(dtype).max
    return x.float().clamp(-largest, largest).to(dtype)


def scale_blocks(matrix: Tensor, scale: Tensor, block_size: int) -> Tensor:
    columns = scale.float().repeat_interleave(block_size, dim=1)
    return matrix.float() * columns[:, : matrix.shape[1]]


class Float8Linear(nn.Module):
    """With `input_scale`, the input is rounded to 8 bits too."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        block_size: int,
        input_scale: bool = False,
    ) -> None:
        super().__init__()
        self.block_size = block_size
        shape = (out_features, in_features)
        self.weight = nn.Buffer(torch.zeros(shape, dtype=torch.float8_e4m3fn))
        self.scale = nn.Buffer(torch.ones(out_features, -(-in_features // block_size)))
        self.input_scale = nn.Buffer(torch.ones(())) if input_scale else None

    def forward(self, x: Tensor) -> Tensor:
        if self.input_scale is not None:
            codes = saturate_to(
                x.detach().float() / self.input_scale, torch.float8_e4m3fn
            )
            rounded = (codes.float() * self.input_scale).to(x.dtype)
            x = rounded + (x - x.detach())  # gradients pass the rounding
        weight = scale_blocks(self.weight, self.scale, self.block_size)
        return F.linear(x, weight.to(x.dtype))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = Float8Linear(12, 5, block_size=8, input_scale=True)
        self.bias = nn.Parameter(torch.zeros(5, dtype=torch.float16))

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x) + self.bias
