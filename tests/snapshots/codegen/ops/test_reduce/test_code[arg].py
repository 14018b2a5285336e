# Nodes: ArgExtremum
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int32 [N, 30]

Outputs:
    a: int64 [N]
    b: int64 [N, 1]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return x.argmax(dim=1), 29 - x.flip(-1).argmin(dim=-1, keepdim=True)
