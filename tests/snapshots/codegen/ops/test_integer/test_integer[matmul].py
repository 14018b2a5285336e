# Nodes: IntegerMatMul
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [2, 3, 7]

Outputs:
    y: int32 [2, 3, 4]
"""

import torch
from torch import Tensor, nn


def integer_matmul(
    a: Tensor, b: Tensor, a_zero_point: Tensor | int = 0, b_zero_point: Tensor | int = 0
) -> Tensor:
    """The exact int32 product of 8-bit tensors, in floats because they are faster."""
    dtype = torch.float32 if a.shape[-1] * 255**2 <= 2**24 else torch.float64
    return ((a.to(dtype) - a_zero_point) @ (b.to(dtype) - b_zero_point)).long().int()


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.tensor([
            [246, 126, 63, 63], [193, 134, 234, 0], [50, 243, 250, 133], [9, 174, 92,
            196], [72, 1, 159, 147], [111, 187, 209, 213], [126, 111, 192, 202]
        ], dtype=torch.uint8))  # fmt: skip
        self.weight_zero_point = nn.Buffer(
            torch.tensor([112, 250, 8, 111], dtype=torch.uint8)
        )

    def forward(self, x: Tensor) -> Tensor:
        return integer_matmul(x, self.weight, 9, self.weight_zero_point)
