# Nodes: DotProductAttention Linear PaddingBias Reshape Split Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, S, 6]
    lengths: int32 [2]

Outputs:
    y: float32 [2, S, 8]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def padding_bias(mask: Tensor, key: Tensor, fill: float = -10000.0) -> Tensor:
    """An additive attention mask that holds `fill` for padding.

    `mask` is positive for real tokens. As a vector, it holds where each sequence
    ends, and then perhaps where each starts.
    """
    batch, _, length, _ = key.shape
    if mask.ndim == 1:
        keys = torch.arange(length, device=key.device)
        starts = mask[batch:, None] if mask.shape[0] == 2 * batch else 0
        mask = (keys >= starts) & (keys < mask[:batch, None])
    keep = (mask > 0)[:, None, None] if mask.ndim == 2 else (mask > 0)[:, None]
    return key.new_zeros(()).where(keep, max(fill, torch.finfo(key.dtype).min))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv_proj = nn.Linear(6, 24)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        q, k, v = self.qkv_proj(x).chunk(3, dim=-1)
        query = q.unflatten(-1, (2, 4)).transpose(1, 2)
        key = k.unflatten(-1, (2, 4)).transpose(1, 2)
        value = v.unflatten(-1, (2, 4)).transpose(1, 2)
        mask = padding_bias(lengths, key)
        x = F.scaled_dot_product_attention(query, key, value, mask)
        return x.transpose(1, 2).flatten(2)
