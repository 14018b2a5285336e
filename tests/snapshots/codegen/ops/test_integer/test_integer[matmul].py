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
    """The int32 product of 8-bit tensors. float32 is exact for 256 terms at a time."""
    a, b = a.float() - a_zero_point, b.float() - b_zero_point
    parts = zip(a.split(256, -1), b.split(256, max(b.ndim - 2, 0)))
    products = ((columns @ rows).int() for columns, rows in parts)
    return sum(products, next(products))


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
