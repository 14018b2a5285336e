# Nodes: AttentionMask Binary Cast DotProductAttention Gather Range Reshape Rotary Split Transpose Unsqueeze VisibleBlocks WriteCache
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    qkv: float32 [1, 60, 128]
    past_k: float32 [1, 2, 64, 16]
    past_v: float32 [1, 2, 64, 16]
    total: int32 []
    lengths: int32 [1]

Outputs:
    y: float32 [1, 60, 64]
    present_k: float32 [1, 2, ?, 16]
    present_v: float32 [1, 2, ?, 16]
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


def visible_blocks(
    query: Tensor,
    visible: Tensor,
    start: Tensor,
    row_starts: Tensor,
    columns: Tensor,
    block_size: int,
) -> Tensor:
    """Narrow a mask to sparse layouts of blocks, which the heads take in turn.

    Each layout lists its blocks' columns, and where in that list each row starts.
    """
    (layouts, bounds), device = row_starts.shape, query.device
    entries = torch.arange(columns.shape[1], device=device).repeat(layouts, 1)
    # Entries that only pad the list land in a row after the last.
    rows = torch.searchsorted(row_starts.long(), entries, right=True) - 1
    blocks = visible.new_zeros(layouts, bounds * bounds)
    blocks = blocks.scatter(1, rows * bounds + columns.clamp(min=0), True)
    heads = torch.arange(query.shape[1], device=device)[:, None, None]
    steps = torch.arange(query.shape[2], device=device)[:, None]
    row = (start[:, None, None, None] + steps) // block_size
    column = torch.arange(visible.shape[3], device=device) // block_size
    index = row * bounds + column.clamp(max=bounds - 1)
    return visible & blocks[heads % layouts, index]


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.ones(96, 8))  # Filled from the file.
        self.constant2 = nn.Buffer(torch.ones(96, 8))  # Filled from the file.
        self.row_starts = nn.Buffer(
            torch.tensor([[0, 1, 3, 5, 8], [0, 1, 3, 6, 9]], dtype=torch.int32)
        )
        self.columns = nn.Buffer(torch.tensor([
            [0, 0, 1, 1, 2, 1, 2, 3, -1], [0, 0, 1, 0, 1, 2, 0, 2, 3]
        ], dtype=torch.int32))  # fmt: skip

    def forward(
        self,
        qkv: Tensor,
        past_k: Tensor,
        past_v: Tensor,
        total: Tensor,
        lengths: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        q, k, v = qkv.reshape(1, 60, 8, 16).transpose(1, 2).split((4, 2, 2), dim=1)
        lengths = lengths.long()
        start = (lengths - 60).clamp(min=0)
        x = start.reshape(-1, 1) + torch.arange(60, device=qkv.device)
        cos = self.constant[x].unsqueeze(-3)
        sin = self.constant2[x].unsqueeze(-3)
        query = rotate_halves(q, cos, sin)
        key = write_cache(past_k, rotate_halves(k, cos, sin), start, total.item())
        value = write_cache(past_v, v, start, total.item())
        x = visible_keys(query, key, offset=start, lengths=lengths, right=0)
        mask = visible_blocks(
            query, x, start, self.row_starts, self.columns, block_size=16
        )
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        return x.transpose(1, 2).reshape(1, 60, 64), key, value

    def step(
        self, qkv: Tensor, total: Tensor, lengths: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = qkv.new_zeros(1, 2, 64, 16)
            zeros.room = []
            cache = dict.fromkeys(["past_k", "past_v"], zeros)
        y, *present = self(qkv, total=total, lengths=lengths, **cache)
        return y, dict(zip(["past_k", "past_v"], present))
