# Nodes: AttentionMask Binary Cast DequantizeCache DotProductAttention Gather QuantizeForCache Reshape Rotary Transpose Unsqueeze WriteCache
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [1, 2, 64]
    k: float32 [1, 2, 32]
    v: float32 [1, 2, 32]
    past_k: int8 [1, 2, 3, 16]
    past_v: int8 [1, 2, 3, 16]
    last: int32 [1]
    total: int32 []

Outputs:
    y: float32 [1, 2, 64]
    present_k: int8 [1, 2, ?, 16]
    present_v: int8 [1, 2, ?, 16]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def dequantize_cache(codes: Tensor, scale: Tensor | float) -> Tensor:
    """A byte of uint8 holds two codes of 4 bits, with the first in its low half."""
    if codes.dtype == torch.uint8:
        codes = torch.stack([codes & 15, codes >> 4], dim=-1).flatten(-2).float() - 8
    return codes.float() * scale


def quantize_for_cache(
    x: Tensor, scale: Tensor | float, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """The codes of `x`, and `x` rounded to them. Gradients pass the rounding."""
    steps = x.detach().float() / scale
    if dtype == torch.uint8:
        halves = (steps.round().clamp(-8, 7) + 8).to(dtype)
        codes = halves[..., 0::2] | halves[..., 1::2] << 4
    elif dtype == torch.int8:
        codes = steps.round().clamp(-128, 127).to(dtype)
    else:
        codes = steps.clamp(-448, 448).to(dtype)
    return codes, dequantize_cache(codes, scale).to(x.dtype) + (x - x.detach())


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
        self.constant = nn.Buffer(torch.ones(96, 8))  # Filled from the file.
        self.constant2 = nn.Buffer(torch.ones(96, 8))  # Filled from the file.

    def forward(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        past_k: Tensor,
        past_v: Tensor,
        last: Tensor,
        total: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        x = v.reshape(1, 2, 2, 16).transpose(1, 2)
        lengths = last.long() + 1
        start = (lengths - 2).clamp(min=0)
        y = start.reshape(-1, 1) + self.indices
        cos = self.constant[y].unsqueeze(-3)
        sin = self.constant2[y].unsqueeze(-3)
        query = rotate_halves(q.reshape(1, 2, 4, 16).transpose(1, 2), cos, sin)
        y = rotate_halves(k.reshape(1, 2, 2, 16).transpose(1, 2), cos, sin)
        codes, y = quantize_for_cache(y, 0.00864001, torch.int8)
        z = dequantize_cache(past_k, 0.00864001).to(q.dtype)
        key = write_cache(z, y, start, total.item())
        present_k = write_cache(past_k, codes, start, total.item())
        codes, x = quantize_for_cache(x, 0.012759062, torch.int8)
        y = dequantize_cache(past_v, 0.012759062).to(q.dtype)
        value = write_cache(y, x, start, total.item())
        present_v = write_cache(past_v, codes, start, total.item())
        mask = visible_keys(query, key, offset=start, lengths=lengths, right=0)
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        return x.transpose(1, 2).reshape(1, 2, 64), present_k, present_v

    def step(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        last: Tensor,
        total: Tensor,
        cache: dict | None = None,
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = q.new_zeros(1, 2, 3, 16, dtype=torch.int8)
            zeros.room = []
            cache = dict.fromkeys(["past_k", "past_v"], zeros)
        y, *present = self(q, k, v, last=last, total=total, **cache)
        return y, dict(zip(["past_k", "past_v"], present))
