# Nodes: AtenCall
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [N, T]

Outputs:
    y: float32 [N, T]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.fft.irfft(torch.fft.rfft(x), n=x.shape[1])
