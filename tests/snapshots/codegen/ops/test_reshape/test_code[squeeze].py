# Nodes: Squeeze Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 1, 3]

Outputs:
    a: float32 [N, 3]
    b: float32 [N, 1, 1, 3]
    c: float32 [1, N, 1, 3, 1]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return x.squeeze(1), x.unsqueeze(1), x[None, :, :, :, None]
