# Nodes: ElementCount Flatten Shape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 of unknown rank

Outputs:
    s: int64 [rank]
    n: int64 []
    f: float32 [?, ?]
    t: float32 of unknown rank
"""

import math

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        y = torch.tensor(x.shape, dtype=torch.int64, device=x.device)
        z = torch.full((), x.numel(), device=x.device)
        x2 = x.reshape(math.prod(x.shape[:-1]), math.prod(x.shape[-1:]))
        return y, z, x2, x.permute(list(range(x.ndim))[::-1])
