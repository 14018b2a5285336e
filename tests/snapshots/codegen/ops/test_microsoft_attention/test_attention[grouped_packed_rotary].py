# Nodes: AttentionMask Binary Cast DotProductAttention Gather Reshape Rotary Split Transpose Unsqueeze WriteCache
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    qkv: float32 [1, 2, 64]
    pk: float32 [1, 1, 3, 16]
    pv: float32 [1, 1, 3, 16]
    last: int32 [1]
    total: int32 []

Outputs:
    y: float32 [1, 2, 32]
    new_k: float32 [1, 1, ?, 16]
    new_v: float32 [1, 1, ?, 16]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def write_cache(past: Tensor, new: Tensor, start: Tensor, total: int) -> Tensor:
    """Put `new` after the first `start` rows of each cache, grown to `total` rows."""
    eager = not torch.compiler.is_compiling() and start.is_inference() and start.is_cpu
    grows = eager and "room" in vars(past)  # the caches of step() have spare rows
    if grows and {*start.tolist(), total - new.shape[2]} == {past.shape[2]}:
        room = (vars(past)["room"] or [past]).pop()  # which only one append may take
        room = F.pad(past, (0, 0, 0, total + 64)) if room.shape[2] < total else room
        room[:, :, past.shape[2] : total] = new
        vars(cache := room[:, :, :total])["room"] = [room]
        return cache
    cache = F.pad(past, (0, 0, 0, max(total - past.shape[2], 0)))
    rows = torch.arange(cache.shape[2], device=cache.device)[:, None]
    index = (start[:, None, None, None] + rows[: new.shape[2]]).expand_as(new)
    return cache.where(rows < start[:, None, None, None], 0).scatter(2, index, new)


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
        self.indices = nn.Buffer(torch.tensor([0, 1]))
        self.cos_cache = nn.Buffer(torch.ones(128, 8))  # Filled from the file.
        self.sin_cache = nn.Buffer(torch.ones(128, 8))  # Filled from the file.

    def forward(
        self, qkv: Tensor, pk: Tensor, pv: Tensor, last: Tensor, total: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        q, k, v = qkv.reshape(1, 2, 4, 16).transpose(1, 2).split((2, 1, 1), dim=1)
        lengths = last.long() + 1
        start = (lengths - 2).clamp(min=0)
        x = start.reshape(-1, 1) + self.indices
        cos = self.cos_cache[x].unsqueeze(-3)
        sin = self.sin_cache[x].unsqueeze(-3)
        query = rotate_halves(q, cos, sin)
        key = write_cache(pk, rotate_halves(k, cos, sin), start, total.item())
        value = write_cache(pv, v, start, total.item())
        mask = visible_keys(query, key, offset=start, lengths=lengths, right=0)
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        return x.transpose(1, 2).reshape(1, 2, 32), key, value

    def step(
        self, qkv: Tensor, last: Tensor, total: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = qkv.new_zeros(1, 1, 3, 16)
            zeros.room = []
            cache = dict.fromkeys(["pk", "pv"], zeros)
        y, *present = self(qkv, last=last, total=total, **cache)
        return y, dict(zip(["pk", "pv"], present))
