# Nodes: IntegerConv
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [N, 2, 5, 5]

Outputs:
    y: int32 [N, 4, 5, 6]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def integer_matmul(
    a: Tensor, b: Tensor, a_zero_point: Tensor | int = 0, b_zero_point: Tensor | int = 0
) -> Tensor:
    """The int32 product of 8-bit tensors. float32 is exact for 256 terms at a time."""
    a, b = a.float() - a_zero_point, b.float() - b_zero_point
    parts = zip(a.split(256, -1), b.split(256, max(b.ndim - 2, 0)))
    products = ((columns @ rows).int() for columns, rows in parts)
    return sum(products, next(products))


def integer_conv(
    x: Tensor,
    weight: Tensor,
    stride: tuple[int, ...],
    dilation: tuple[int, ...],
    groups: int = 1,
) -> Tensor:
    """The int32 convolution of 8-bit values. torch's own algorithms may round."""
    rank = weight.ndim - 2
    for axis, (step, gap) in enumerate(zip(stride, dilation), 2):
        x = x.unfold(axis, (weight.shape[axis] - 1) * gap + 1, step)[..., ::gap]
    # From [batch, channels, *positions, *kernel] to a column for each position.
    columns = x.flatten(-rank).movedim(-1, 2).flatten(-rank)
    columns = columns.flatten(1, 2).unflatten(1, (groups, -1))
    y = integer_matmul(weight.flatten(1).unflatten(0, (groups, -1)), columns)
    return y.flatten(1, 2).unflatten(2, x.shape[2:-rank])


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.tensor([
            26, 45, 253, 197, 217, 172, 74, 106, 25, 230, 143, 225, 121, 115, 98, 200,
            161, 233, 59, 9, 84, 81, 158, 52, 50, 238, 123, 161, 120, 11, 28, 104
        ], dtype=torch.uint8).reshape(4, 2, 2, 2))  # fmt: skip

    def forward(self, x: Tensor) -> Tensor:
        x = F.pad(x.float() - 9, (0, 2, 1, 0))
        weight = self.weight.float() - 9
        return integer_conv(x, weight, stride=(1, 1), dilation=(1, 1))
