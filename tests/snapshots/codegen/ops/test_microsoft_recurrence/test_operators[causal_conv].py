# Nodes: Concat Conv Slice Swish
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 6, L]
    past: float32 [N, 6, 2]

Outputs:
    y: float32 [N, 6, L]
    present: float32 [N, 6, 2]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(6, 6, kernel_size=3, groups=6)

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        length = x.shape[2]
        x = torch.cat([past, x], dim=2)
        return F.silu(self.conv(x)), x[..., length:]

    def step(self, x: Tensor, cache: dict | None = None) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = x.shape[0]
            zeros = x.new_zeros(batch, 6, 2)
            cache = {"past": zeros}
        y, *present = self(x, **cache)
        return y, dict(zip(["past"], present))
