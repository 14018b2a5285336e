# Nodes: Binary Cast DeltaTransitions LinearAttention LocateTokens PadTokens Reshape Transpose Unary UnitLength UnpadTokens Unsqueeze Where
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [9, 2, 8]
    k: float32 [9, 2, 8]
    v: float32 [9, 4, 6]
    offsets: int32 [4]
    decay: float32 [9, 4]
    beta: float32 [9, 4]
    past: float32 [3, 4, 6, 8]
    counts: int32 [3]
    active: int32 [1]

Outputs:
    y: float32 [9, 4, 6]
    present: float32 [3, 4, 6, 8]
    update: float32 [3, 88]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def locate_tokens(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """For each token, its sequence and its place in it. `offsets` bound the sequences."""
    tokens = torch.arange(x.shape[0], device=x.device)
    sequence = torch.searchsorted(offsets[1:].long(), tokens, right=True)
    return sequence, tokens - offsets[sequence]


def pad_tokens(x: Tensor, offsets: Tensor) -> Tensor:
    """From [tokens, ...] to [batch, length, ...], with zeros after each sequence."""
    lengths = offsets.diff()
    padded = x.new_zeros(lengths.shape[0], lengths.max().item(), *x.shape[1:])
    return padded.index_put(locate_tokens(x, offsets), x)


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


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(4))
        self.weight2 = nn.Parameter(torch.ones(4))

    def forward(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        offsets: Tensor,
        decay: Tensor,
        beta: Tensor,
        past: Tensor,
        counts: Tensor,
        active: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        x = -self.weight.reshape(4, -1).exp()
        x = x * F.softplus(decay.unsqueeze(-1) + self.weight2.reshape(4, -1))
        x = pad_tokens(x, offsets)
        decay = x.transpose(1, 2)
        y = pad_tokens(l2_norm(k), offsets)
        z = pad_tokens(v, offsets)
        beta = pad_tokens(beta.sigmoid(), offsets)
        state = past.transpose(2, 3)
        query = pad_tokens(l2_norm(q), offsets).transpose(1, 2)
        key = y.transpose(1, 2)
        value = z.transpose(1, 2)
        x2, state2 = linear_attention(
            query, key, value, state=state, decay=decay, beta=beta
        )
        sequence, step = locate_tokens(v, offsets)
        x3 = torch.where(active.bool(), counts, 0)
        update = delta_transitions(y, z, state, x, beta, x3, capacity=2)
        return x2.transpose(1, 2)[sequence, step], state2.transpose(2, 3), update

    def step(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        offsets: Tensor,
        decay: Tensor,
        beta: Tensor,
        counts: Tensor,
        active: Tensor,
        cache: dict | None = None,
    ) -> tuple[Tensor, Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = q.new_zeros(3, 4, 6, 8)
            cache = {"past": zeros}
        y, *present, update = self(
            q, k, v, offsets, decay, beta, counts=counts, active=active, **cache
        )
        return y, update, dict(zip(["past"], present))
