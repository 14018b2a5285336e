# Nodes: DFT
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 8, 1]

Outputs:
    y: float32 [N, 5, 2]
"""

import torch
from torch import Tensor, nn


def as_parts(spectrum: Tensor) -> Tensor:
    """Real and imaginary parts along a new last axis."""
    return torch.view_as_real(spectrum.resolve_conj())


def as_signal(x: Tensor) -> Tensor:
    """Real or complex numbers, from a last axis of one or two parts."""
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    return x[..., 0] if x.shape[-1] == 1 else torch.complex(x[..., 0], x[..., 1])


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return as_parts(torch.fft.rfft(as_signal(x))).to(x.dtype)
