# Nodes: NormalizeRows
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: float32 [N, 2]
"""

from torch import Tensor, nn


def normalize_rows(x: Tensor, norm: str) -> Tensor:
    """Divide each row by its "max", "l1" or "l2", unless that is zero."""
    if norm == "max":
        size = x.amax(-1, keepdim=True)
    else:
        size = x.norm(1 if norm == "l1" else 2, dim=-1, keepdim=True)
    return x / size.masked_fill(size == 0, 1)


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return normalize_rows(x, "l2")
