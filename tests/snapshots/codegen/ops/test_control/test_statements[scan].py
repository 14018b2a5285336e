# Nodes: Binary Scan
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    s: float32 [2]
    x: float32 [2, 4]
    y: float32 [4, 2]

Outputs:
    t: float32 [2]
    z: float32 [2, 4]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, s: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        state = s
        outputs = []
        for item, item2 in zip(reversed(x.unbind(-1)), y.unbind(), strict=True):
            z = state * item
            state = z + item2
            outputs.append(z)
        return state, torch.stack(outputs[::-1], dim=-1)

    def step(
        self, x: Tensor, y: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = x.new_zeros(2)
            cache = {"s": zeros}
        *present, z = self(x=x, y=y, **cache)
        return z, dict(zip(["s"], present))
