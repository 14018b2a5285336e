# Nodes: AttentionMask Binary Cast DotProductAttention Gather LocateTokens PadTokens ReadPages Reshape Rotary Slice Transpose UnpadTokens Unsqueeze WritePages
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [6, 64]
    k: float32 [6, 32]
    v: float32 [6, 32]
    pages_k: float32 [6, 4, 2, 16]
    pages_v: float32 [6, 4, 2, 16]
    offsets: int32 [4]
    pasts: int32 [3]
    table: int32 [3, 2]

Outputs:
    y: float32 [6, 64]
    new_pages_k: float32 [6, 4, 2, 16]
    new_pages_v: float32 [6, 4, 2, 16]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def locate_tokens(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """For each token, its sequence and its place in it. `offsets` bound the sequences."""
    tokens = torch.arange(x.shape[0], device=x.device)
    sequence = torch.searchsorted(offsets[1:].long(), tokens, right=True)
    return sequence, tokens - offsets[sequence]


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def write_pages(
    cache: Tensor, new: Tensor, table: Tensor, sequence: Tensor, position: Tensor
) -> Tensor:
    """Put tokens into a cache of [pages, rows, heads, size].

    `table` lists the pages of each sequence.
    """
    rows = cache.shape[1]
    return cache.index_put((table[sequence, position // rows], position % rows), new)


def read_pages(cache: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    """The sequences as [batch, heads, length, size], with zeros after their ends."""
    tokens = cache[table].flatten(1, 2)
    is_used = torch.arange(tokens.shape[1], device=cache.device) < lengths[:, None]
    return tokens.where(is_used[:, :, None, None], 0).transpose(1, 2)


def pad_tokens(x: Tensor, offsets: Tensor) -> Tensor:
    """From [tokens, ...] to [batch, length, ...], with zeros after each sequence."""
    lengths = offsets.diff()
    padded = x.new_zeros(lengths.shape[0], lengths.max().item(), *x.shape[1:])
    return padded.index_put(locate_tokens(x, offsets), x)


def visible_keys(
    query: Tensor,
    key: Tensor,
    mask: Tensor | None = None,
    offset: int | Tensor = 0,
    lengths: Tensor | None = None,
    left: int | None = None,
    right: int | None = None,
) -> Tensor:
    """An attention mask for queries whose positions start at `offset`.

    Each sees `left` keys back and `right` keys ahead, and none past `lengths`
    or past the end of `mask`.
    """
    keys = torch.arange(key.shape[2], device=key.device)
    start = offset[:, None, None, None] if isinstance(offset, Tensor) else offset
    distance = keys - (start + torch.arange(query.shape[2], device=key.device)[:, None])
    visible = torch.ones_like(distance, dtype=torch.bool)
    if left is not None:
        visible = visible & (distance >= -left)
    if right is not None:
        visible = visible & (distance <= right)
    if lengths is not None:
        visible = visible & (keys < lengths[:, None, None, None])
    if mask is None:
        return visible
    hidden = False if mask.dtype == torch.bool else float("-inf")
    mask = F.pad(mask, (0, key.shape[2] - mask.shape[-1]), value=hidden)
    return mask.where(visible, hidden)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.ones(96, 8))  # Filled from the file.
        self.constant2 = nn.Buffer(torch.ones(96, 8))  # Filled from the file.

    def forward(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        pages_k: Tensor,
        pages_v: Tensor,
        offsets: Tensor,
        pasts: Tensor,
        table: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        x = q.reshape(6, 4, 16)
        y = v.reshape(6, 2, 16)
        sequence, step = locate_tokens(x, offsets)
        position = pasts[sequence].long() + step
        z = position.unsqueeze(1)
        cos = self.constant[z]
        sin = self.constant2[z]
        z = rotate_halves(k.reshape(6, 2, 16), cos, sin)
        lengths = pasts + (offsets[1:] - offsets[:-1])
        new_pages_k = write_pages(pages_k, z, table, sequence, position)
        key = read_pages(new_pages_k, table, lengths)
        new_pages_v = write_pages(pages_v, y, table, sequence, position)
        value = read_pages(new_pages_v, table, lengths)
        query = pad_tokens(rotate_halves(x, cos, sin), offsets).transpose(1, 2)
        mask = visible_keys(query, key, offset=pasts, lengths=lengths, right=0)
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        return x.transpose(1, 2).flatten(2)[sequence, step], new_pages_k, new_pages_v

    def step(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        offsets: Tensor,
        pasts: Tensor,
        table: Tensor,
        cache: dict | None = None,
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = q.new_zeros(6, 4, 2, 16)
            cache = dict.fromkeys(["pages_k", "pages_v"], zeros)
        y, *present = self(q, k, v, offsets=offsets, pasts=pasts, table=table, **cache)
        return y, dict(zip(["pages_k", "pages_v"], present))
