# Nodes: TopK
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int32 [N, 40]

Outputs:
    v: int32 [N, 9]
    i: int64 [N, 9]
"""

from torch import Tensor, nn


def stable_topk(
    x: Tensor, k: int, dim: int = -1, largest: bool = True
) -> tuple[Tensor, Tensor]:
    """Like topk, but of equal elements the first comes first."""
    values, indices = x.sort(dim=dim, descending=largest, stable=True)
    return values.narrow(dim, 0, k), indices.narrow(dim, 0, k)


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        values, indices = stable_topk(x, 9)
        return values, indices
