# Nodes: AttentionMask Concat ExplicitAttention
"""PyTorch version of an ONNX model (opset 23).

Inputs:
    q: float32 [B, 4, S, 8]
    k: float32 [B, 2, S, 8]
    v: float32 [B, 2, S, 8]
    past_k: float32 [B, 2, P, 8]
    past_v: float32 [B, 2, P, 8]

Outputs:
    y: float32 [B, 4, S, 8]
    new_k: float32 [B, 2, S + P, 8]
    new_v: float32 [B, 2, S + P, 8]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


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


def explicit_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    scale: float | None = None,
    softcap: float | None = None,
    sinks: Tensor | None = None,
    softmax_dtype: torch.dtype | None = None,
) -> tuple[Tensor, dict[str, Tensor]]:
    """Attention step by step. Also gives the scores after each step.

    `sinks` holds each head's score for an extra key that has no value.
    """
    dtype, groups = query.dtype, query.shape[1] // key.shape[1]
    wide = torch.promote_types(dtype, torch.float32)
    key, value = (x.to(wide).repeat_interleave(groups, dim=1) for x in (key, value))
    scale = query.shape[3] ** -0.5 if scale is None else scale
    scaled = query.to(wide) @ key.mT * scale
    masked = capped = softcap * torch.tanh(scaled / softcap) if softcap else scaled
    if mask is not None:
        is_bool = mask.dtype == torch.bool
        masked = capped.where(mask, float("-inf")) if is_bool else capped + mask
    scores = masked
    if sinks is not None:
        extra = sinks.reshape(-1, 1, 1).expand(*scores.shape[:3], 1)
        scores = torch.cat([scores, extra], dim=3)
    blind = scores.isneginf().all(dim=3, keepdim=True)
    weights = scores.masked_fill(blind, 0).softmax(3, dtype=softmax_dtype)
    weights = weights.masked_fill(blind, 0)[..., : key.shape[2]].to(wide)
    steps = {"scaled": scaled, "capped": capped, "masked": masked, "weights": weights}
    return (weights @ value).to(dtype), {k: x.to(dtype) for k, x in steps.items()}


class Model(nn.Module):
    def forward(
        self, q: Tensor, k: Tensor, v: Tensor, past_k: Tensor, past_v: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        key = torch.cat([past_k, k], dim=2)
        value = torch.cat([past_v, v], dim=2)
        mask = visible_keys(q, key, offset=past_k.shape[2], right=0)
        x, _ = explicit_attention(q, key, value, mask=mask, softcap=2.0)
        return x, key, value

    def step(
        self, q: Tensor, k: Tensor, v: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = q.shape[0]
            zeros = q.new_zeros(batch, 2, 0, 8)
            cache = dict.fromkeys(["past_k", "past_v"], zeros)
        y, *present = self(q, k, v, **cache)
        return y, dict(zip(["past_k", "past_v"], present))
