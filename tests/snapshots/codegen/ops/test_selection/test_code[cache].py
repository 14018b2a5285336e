# Nodes: CacheUpdate
"""PyTorch version of an ONNX model (opset 24).

Inputs:
    c: float32 [2, N, 4, 3]
    u: float32 [2, N, 2, 3]
    at: int64 [2]

Outputs:
    y: float32 [2, N, 4, 3]
    z: float32 [2, N, 4, 3]
"""

import torch
from torch import Tensor, nn


def write_steps(
    cache: Tensor, update: Tensor, starts: Tensor, dim: int, circular: bool = False
) -> Tensor:
    """A copy of `cache` with `update[i]` written along `dim` from `starts[i]` on."""
    rows = torch.arange(cache.shape[0], device=cache.device)[:, None]
    steps = starts[:, None] + torch.arange(update.shape[dim], device=cache.device)
    if circular:
        steps = steps % cache.shape[dim]
    written = cache.movedim(dim, 1).index_put((rows, steps), update.movedim(dim, 1))
    return written.movedim(1, dim)


class Model(nn.Module):
    def forward(self, c: Tensor, u: Tensor, at: Tensor) -> tuple[Tensor, Tensor]:
        x = write_steps(c, u, at, dim=-2, circular=True)
        return x, c.slice_scatter(u, dim=-2, end=2)

    def step(
        self, u: Tensor, at: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = u.shape[1]
            zeros = u.new_zeros(2, batch, 4, 3)
            cache = {"c": zeros}
        y, *present = self(u=u, at=at, **cache)
        return y, dict(zip(["c"], present))
