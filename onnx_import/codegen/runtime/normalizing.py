"""Normalizations that torch lacks, or has with other limits."""

import torch
from torch import Tensor, nn


class InstanceNorm(nn.GroupNorm):
    """Unlike torch's, this takes any rank, and instances of a single element."""

    def __init__(
        self, channels: int, eps: float = 1e-5, dtype: torch.dtype | None = None
    ) -> None:
        super().__init__(channels, channels, eps, dtype=dtype)

    def forward(self, x: Tensor) -> Tensor:
        return torch.group_norm(x, self.num_groups, self.weight, self.bias, self.eps)


def normalize_channels(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor,
    bias: Tensor,
    eps: float = 1e-5,
) -> Tensor:
    """Batch normalization with given statistics, which gradients flow through."""
    scale = weight * (variance + eps).rsqrt()
    return ((x.movedim(1, -1) - mean) * scale + bias).movedim(-1, 1)


def lp_normalize(x: Tensor, p: int, dim: int) -> Tensor:
    """Like F.normalize, but exact for tiny norms. Zero vectors stay zero."""
    norm = x.norm(p, dim, keepdim=True)
    return x / torch.where(norm == 0, 1, norm)


def hardmax(x: Tensor, dim: int) -> Tensor:
    """1 at the first maximum along `dim`, and 0 elsewhere."""
    zeros = torch.zeros_like(x)
    return zeros.scatter(dim, x.argmax(dim, keepdim=True), 1) if x.numel() else zeros
