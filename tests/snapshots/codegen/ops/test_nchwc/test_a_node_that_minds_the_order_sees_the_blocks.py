# Nodes: ChannelBlocks Conv Softmax
"""PyTorch version of an ONNX model (opset 17).

Inputs:
    x: float32 [N, 32, 4, 4]

Outputs:
    y: float32 [N, 32, 2, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(32, 32, kernel_size=(3, 2), bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(x)
        x = x.unflatten(1, (-1, 8)).movedim(2, -1).reshape_as(x)
        x = x.softmax(dim=-1)
        return x.reshape(x.shape[0], 4, 2, 3, 8).movedim(-1, 2).flatten(1, 2)
