# Nodes: Binary DotProductAttention Gather Linear PaddingBias RemovePadding Reshape RestorePadding Slice Split Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [3, 4, 8]
    lengths: int32 [3]
    bias: float32 [1, 2, 4, 4]

Outputs:
    y: float32 [3, 4, 8]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def remove_padding(x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The real tokens, their offsets, where each sequence starts, and the longest.

    The offsets count through the flattened batch. Those of the padding come last.
    """
    is_padding = torch.arange(x.shape[1], device=x.device) >= lengths[:, None]
    offsets = is_padding.flatten().argsort(stable=True).view_as(is_padding)
    starts = F.pad(lengths.cumsum(0), (1, 0))
    return x[~is_padding], offsets.int(), starts.int(), lengths.amax(0, keepdim=True)


def restore_padding(tokens: Tensor, offsets: Tensor) -> Tensor:
    """Put each token at its offset in a batch of zeros."""
    rows = offsets.flatten().narrow(0, 0, tokens.shape[0]).long()
    padded = tokens.new_zeros(offsets.numel(), *tokens.shape[1:])
    return padded.index_copy(0, rows, tokens).unflatten(0, offsets.shape)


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
        self.qkv_proj = nn.Linear(8, 24)

    def forward(self, x: Tensor, lengths: Tensor, bias: Tensor) -> Tensor:
        x, offsets, starts, _ = remove_padding(x, lengths)
        batch = x.shape[0]
        q, k, v = restore_padding(self.qkv_proj(x), offsets).chunk(3, dim=-1)
        query = q.reshape(3, 4, 2, 4).transpose(1, 2)
        key = k.reshape(3, 4, 2, 4).transpose(1, 2)
        value = v.reshape(3, 4, 2, 4).transpose(1, 2)
        mask = padding_bias(starts[1:4] - starts[:-1], key) + bias
        x = F.scaled_dot_product_attention(query, key, value, mask)
        x = x.transpose(1, 2).reshape(12, 8)[offsets.reshape(-1)[:batch]]
        return restore_padding(x, offsets)
