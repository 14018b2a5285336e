# Nodes: Binary Gather GroupedMatMul
"""PyTorch version of an ONNX model (opset 29).

Inputs:
    x: float32 [2, 4]
    w: float32 [3, 5, 4]
    g: int64 [2, 2]
    b: float32 [3, 5]

Outputs:
    y: float32 [2, 2, 5]
"""

import torch
from torch import Tensor, nn


def grouped_matmul(x: Tensor, weights: Tensor, groups: Tensor) -> Tensor:
    """`x[m] @ weights[groups[m, i]]` for every `m` and `i`, one group at a time."""
    result = x.new_zeros(*groups.shape, weights.shape[-1])
    for group, weight in enumerate(weights):
        rows, slots = torch.where(groups == group)
        result[rows, slots] = (x[rows] @ weight).to(result.dtype)
    return result


class Model(nn.Module):
    def forward(self, x: Tensor, w: Tensor, g: Tensor, b: Tensor) -> Tensor:
        return grouped_matmul(x, w.mT, g) + b[g]
