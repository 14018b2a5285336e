# Nodes: Binary Reduce Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, T, 3, 4]
    gates: float32 [B, T, 3]

Outputs:
    y: float32 [B, T, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, gates: Tensor) -> Tensor:
        return (x * gates.unsqueeze(-1)).sum(dim=-2) * 0.5
