"""Sequences of any lengths, one after another on the first axis.

`offsets` holds where each starts, and then where the last ends.
"""

import torch
from torch import Tensor


def locate_tokens(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """For each token, its sequence and its place in it. `offsets` bound the sequences."""
    tokens = torch.arange(x.shape[0], device=x.device)
    sequence = torch.searchsorted(offsets[1:].long(), tokens, right=True)
    return sequence, tokens - offsets[sequence]


def pad_tokens(x: Tensor, offsets: Tensor) -> Tensor:
    """From [tokens, ...] to [batch, length, ...], with zeros after each sequence."""
    lengths = offsets.diff()
    padded = x.new_zeros(lengths.shape[0], lengths.max().item(), *x.shape[1:])  # type: ignore[arg-type]
    return padded.index_put(locate_tokens(x, offsets), x)


def join_histories(
    x: Tensor, past: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """One signal [1, channels, length], in which each sequence follows its past.

    Also gives where each token's window starts in it, and the next past.
    """
    batch, channels, size = past.shape
    sequence, _ = locate_tokens(x, offsets)
    windows = torch.arange(x.shape[0], device=x.device) + size * sequence
    history = torch.arange(batch * size, device=x.device).view(batch, size)
    samples = x.new_zeros(x.shape[0] + batch * size, channels)
    samples[offsets[:-1, None] + history] = past.mT
    samples[windows + size] = x
    return samples.T[None], windows, samples[offsets[1:, None] + history].mT


def leading_tokens(x: Tensor, counts: Tensor, capacity: int) -> Tensor:
    """The first `counts` tokens of [batch, length, ...], with zeros up to `capacity`."""
    x = torch.cat([x[:, :capacity], x.new_zeros(x.shape[0], capacity, *x.shape[2:])], 1)
    is_kept = torch.arange(capacity, device=x.device) < counts[:, None]
    return x[:, :capacity].where(is_kept.view(*is_kept.shape, *[1] * (x.ndim - 2)), 0)


def delta_transitions(
    key: Tensor,
    value: Tensor,
    state: Tensor,
    decay: Tensor,
    beta: Tensor,
    counts: Tensor,
    capacity: int,
) -> Tensor:
    """The decays, keys and deltas that replay the first `counts` steps of a delta net.

    The tokens are [batch, length, heads, ...]. A step is
    `state = decay * state + outer(key, delta)`.
    """
    key, value, decay, beta = (
        leading_tokens(x.to(state.dtype), counts, capacity)
        for x in (key, value, decay, beta)
    )
    decay = leading_tokens(decay.exp(), counts, capacity)
    shared = key.repeat_interleave(value.shape[2] // key.shape[2], dim=2)
    deltas = []
    for t in range(capacity):
        k, state = shared[:, t, :, None], state * decay[:, t, :, :, None]
        deltas.append(beta[:, t, :, None, None] * (value[:, t, :, None] - k @ state))
        state = state + k.mT * deltas[-1]
    parts = decay, key, torch.stack(deltas, dim=1)
    return torch.cat([part.flatten(1) for part in parts], dim=1)
