# Nodes: ConcatFromSequence Loop SequenceAt SequenceConstruct SequenceInsert SplitToSequence Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [3, N]

Outputs:
    y: float32 [?, ?]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        items = list(x.unbind())
        items2 = []
        for i in range(len(items)):
            items2 = [*items2, -items[i]]
        return torch.stack(items2, dim=-1)
