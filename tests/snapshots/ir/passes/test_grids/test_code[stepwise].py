# Nodes: Loop Reduce SliceAssignment
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    first: float32 [N, 5, 3]

Outputs:
    y: float32 [N, 5, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, first: Tensor) -> Tensor:
        state = first
        for i in range(7):
            x = state.sum(dim=1, keepdim=True)
            state = state.clone()
            state[:, i : i + 1] = x
        return state
