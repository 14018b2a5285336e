# Nodes: Binary Loop
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 []

Outputs:
    y: float32 []
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        state = x
        keep_going = x < 9.0
        while keep_going:
            state = state + state
            keep_going = state < 9.0
        return state
