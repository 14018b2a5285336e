# Nodes: Reduce
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    a: float32 [N, 3, 1]
    b: float32 [N, 3]
    c: float32 [N, 3, 1]
    d: float32 []
    e: float32 [N, 3, 1]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        mean = x.mean(dim=-1, keepdim=True)
        norm = x.norm(dim=-1, keepdim=True)
        return mean, x.amax(dim=-1), norm, x.sum(), x.prod(dim=-1, keepdim=True)
