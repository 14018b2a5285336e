# Nodes: ArgExtremum GatherElements
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]

Outputs:
    y: float32 [N, 1]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.gather(1, x.argmax(dim=1, keepdim=True))
