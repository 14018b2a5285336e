# Nodes: Binary Gather Loop Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]
    h0: float32 [3]

Outputs:
    h: float32 [3]
    ys: float32 [N, 3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, h0: Tensor) -> tuple[Tensor, Tensor]:
        state = h0
        outputs = []
        for i in range(x.shape[0]):
            state = (state + x[i]).tanh()
            outputs.append(-state)
        x = (
            torch.stack(outputs)
            if outputs
            else torch.empty((0, 3), dtype=x.dtype, device=x.device)
        )
        return state, x

    def step(self, x: Tensor, cache: dict | None = None) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = x.new_zeros(3)
            cache = {"h0": zeros}
        *present, ys = self(x, **cache)
        return ys, dict(zip(["h0"], present))
