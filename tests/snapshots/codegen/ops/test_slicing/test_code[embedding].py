# Nodes: Gather
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    ids: int64 [2]

Outputs:
    y: float32 [2, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(5, 4)

    def forward(self, ids: Tensor) -> Tensor:
        return self.embed(ids)
