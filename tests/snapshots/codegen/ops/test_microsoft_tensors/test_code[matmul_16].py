# Nodes: Cast MatMul
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: int16 [N, 3]
    b: int16 [3, 4]

Outputs:
    y: int32 [N, 4]
"""

from torch import Tensor, nn


def matmul_on_any_device(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b`, which torch has for integers only on a CPU."""
    if a.is_cpu:
        return a @ b
    if b.ndim == 1:
        return (a * b).sum(-1, dtype=a.dtype)
    a, b = a.unsqueeze(-1), b.unsqueeze(-3) if a.ndim > 1 else b
    parts = zip(a.split(32, -2), b.split(32, -2))  # to bound the memory
    sums = ((left * right).sum(-2, dtype=a.dtype) for left, right in parts)
    return sum(sums, next(sums))


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return matmul_on_any_device(a.int(), b.int())
