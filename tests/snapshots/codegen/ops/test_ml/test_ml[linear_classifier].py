# Nodes: ArgExtremum Linear Pick PostTransform
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: string [N]
    z: float32 [N, 3]
"""

import numpy as np
import torch
from torch import Tensor, nn


def softmax_zero(scores: Tensor) -> Tensor:
    """Softmax in which a score of zero stays zero."""
    top = scores.amax(1, keepdim=True)
    is_zero = scores.abs() <= 1e-7
    powers = torch.where(is_zero, scores * (-top).exp(), (scores - top).exp())
    return powers / powers.sum(1, keepdim=True)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(2, 3)
        self.strings = np.array(["a", "b", "c"], dtype=object)

    def forward(self, x: Tensor) -> tuple[np.ndarray, Tensor]:
        x = self.linear(x)
        return self.strings[x.argmax(dim=1).cpu().numpy()], softmax_zero(x)
