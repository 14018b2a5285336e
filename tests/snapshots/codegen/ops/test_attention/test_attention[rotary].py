# Nodes: Gather Rotary Unsqueeze
"""PyTorch version of an ONNX model (opset 23).

Inputs:
    x: float32 [2, 2, 3, 8]
    positions: int64 [2, 3]

Outputs:
    y: float32 [2, 2, 3, 8]
"""

import torch
from torch import Tensor, nn


def rotate_pairs(
    x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False
) -> Tensor:
    """Rotary position embedding. Features beyond the pairs pass through."""
    pairs = cos.shape[-1]
    turning, rest = x[..., : 2 * pairs], x[..., 2 * pairs :]
    if interleaved:
        a, b = turning[..., 0::2], turning[..., 1::2]
        turned = torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1)
        return torch.cat([turned.flatten(-2), rest], dim=-1)
    a, b = turning.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], dim=-1)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Its contents come from the weights file.
        self.constant = nn.Buffer(torch.ones(128, 4))
        # Its contents come from the weights file.
        self.constant2 = nn.Buffer(torch.ones(128, 4))

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        cos = self.constant[positions].unsqueeze(-3)
        sin = self.constant2[positions].unsqueeze(-3)
        return rotate_pairs(x, cos, sin)
