"""Attention on tensors of shape [batch, heads, length, size]."""

import torch
import torch.nn.functional as F
from torch import Tensor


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


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def rotate_pairs(
    x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False
) -> Tensor:
    """Rotary position embedding. Features beyond the pairs pass through."""
    pairs = cos.shape[-1]
    turning, rest = x[..., : 2 * pairs], x[..., 2 * pairs :]
    if interleaved:
        a, b = turning[..., 0::2], turning[..., 1::2]
        turned = torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1)
        return torch.cat([turned.flatten(-2), rest], dim=-1)
    a, b = turning.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], dim=-1)


def mix_sections(
    angles: Tensor, sections: tuple[int, int, int], interleaved: bool = False
) -> Tensor:
    """Join the angles for time, height and width, with a section from each."""
    if not interleaved:
        parts = angles.split(list(sections), dim=-1)
        return torch.cat([part[axis] for axis, part in enumerate(parts)], dim=-1)
    mixed = angles[0].clone()
    for axis in (1, 2):
        columns = slice(axis, 3 * sections[axis], 3)
        mixed[..., columns] = angles[axis, ..., columns]
    return mixed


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


def hide_future(
    query: Tensor, key: Tensor, bias: Tensor | None = None, offset: int = 0
) -> Tensor:
    """An additive causal mask. The last query sees every key."""
    queries = torch.arange(query.shape[2], device=key.device)[:, None]
    keys = torch.arange(key.shape[2], device=key.device)
    visible = (keys <= offset + queries) | (queries == query.shape[2] - 1)
    bias = key.new_zeros(()) if bias is None else bias
    return bias.where(visible, torch.finfo(key.dtype).min)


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


def l2_norm(x: Tensor, eps: float = 1e-12) -> Tensor:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    return (wide * (wide.square().sum(-1, keepdim=True) + eps).rsqrt()).to(x.dtype)


def linear_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    state: Tensor | None = None,
    decay: Tensor | None = None,
    beta: Tensor | None = None,
    scale: float | None = None,
    keep_states: bool = False,
) -> tuple[Tensor, ...]:
    """Recurrent attention, gated by `decay` and with the delta rule by `beta`.

    Gives the output, the last state, and on request the state after each token.
    """
    batch, heads, length, _ = value.shape
    dtype, state_dtype = query.dtype, (query if state is None else state).dtype
    wide = torch.promote_types(dtype, torch.float32)
    scale = query.shape[3] ** -0.5 if scale is None else scale
    key = key.to(wide).repeat_interleave(heads // key.shape[1], dim=1)
    query = query.to(wide).repeat_interleave(max(heads // query.shape[1], 1), dim=1)
    query = query.unflatten(1, (heads, query.shape[1] // heads))
    if state is None:
        state = key.new_zeros(batch, heads, key.shape[3], value.shape[3])
    state = state.to(wide)
    outputs = [key.new_zeros(*query.shape[:3], 0, value.shape[3])]
    states = [state[:, None][:, :0]]
    for t in range(length):
        k, v = key[:, :, t, None], value[:, :, t, None].to(wide)
        if decay is not None:
            state = state * decay[:, :, t, :, None].to(wide).exp()
        if beta is not None:
            v = beta[:, t, :, None, None] * (v - k @ state)
        state = state + k.mT * v
        outputs.append((query[:, :, :, t] @ state)[:, :, :, None])
        if keep_states:
            states.append(state[:, None])
    output = (torch.cat(outputs, dim=3).flatten(1, 2) * scale).to(dtype)
    history = [torch.cat(states, dim=1).to(state_dtype)] if keep_states else []
    return output, state.to(state_dtype), *history
