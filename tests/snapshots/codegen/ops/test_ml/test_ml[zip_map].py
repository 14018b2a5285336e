# Nodes: ZipMap
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: list of dict from string to float32 []
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.labels = ["a", "b"]

    def forward(self, x: Tensor) -> list[dict[str, float]]:
        return [dict(zip(self.labels, row, strict=True)) for row in x.tolist()]
