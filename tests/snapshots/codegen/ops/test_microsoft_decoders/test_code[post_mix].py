# Nodes: Binary MatMul Transpose Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, T, 3, 4]
    update: float32 [B, T, 4]
    gates: float32 [B, T, 3]
    mixing: float32 [B, T, 3, 3]

Outputs:
    y: float32 [B, T, 3, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(
        self, x: Tensor, update: Tensor, gates: Tensor, mixing: Tensor
    ) -> Tensor:
        return mixing.transpose(2, 3) @ x + gates.unsqueeze(-1) * update.unsqueeze(-2)
