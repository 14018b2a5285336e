# Nodes: Gather MixSections Reshape Rotary Transpose Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 24]
    positions: int64 [3, 2, 3]

Outputs:
    y: float32 [2, 3, 24]
"""

import torch
from torch import Tensor, nn


def mix_sections(
    angles: Tensor, sections: tuple[int, int, int], interleaved: bool = False
) -> Tensor:
    """Join the angles for time, height and width, with a section from each."""
    if not interleaved:
        parts = angles.split(list(sections), dim=-1)
        return torch.cat([part[axis] for axis, part in enumerate(parts)], dim=-1)
    mixed = angles[0].clone()
    for axis in (1, 2):
        columns = slice(axis, 3 * sections[axis], 3)
        mixed[..., columns] = angles[axis, ..., columns]
    return mixed


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.ones(96, 6))  # Filled from the file.
        self.constant2 = nn.Buffer(torch.ones(96, 6))  # Filled from the file.

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        cos = mix_sections(self.constant[positions].unsqueeze(-3), sections=(1, 2, 3))
        sin = mix_sections(self.constant2[positions].unsqueeze(-3), sections=(1, 2, 3))
        x = rotate_halves(x.reshape(2, 3, 2, 12).transpose(1, 2), cos, sin)
        return x.transpose(1, 2).reshape(2, 3, 24)
