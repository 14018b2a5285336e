# Nodes: Binary LinearAttention Reshape Transpose Unary UnitLength Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [3, 5, 2, 8]
    k: float32 [3, 5, 2, 8]
    v: float32 [3, 5, 4, 6]
    decay: float32 [3, 5, 4]
    beta: float32 [3, 5, 4]
    past: float32 [3, 4, 6, 8]

Outputs:
    y: float32 [3, 5, 4, 6]
    present: float32 [3, 4, 6, 8]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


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


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(4))
        self.weight2 = nn.Parameter(torch.ones(4))

    def forward(
        self, q: Tensor, k: Tensor, v: Tensor, decay: Tensor, beta: Tensor, past: Tensor
    ) -> tuple[Tensor, Tensor]:
        x = -self.weight.reshape(4, -1).exp()
        x = x * F.softplus(decay.unsqueeze(-1) + self.weight2.reshape(4, -1))
        decay = x.transpose(1, 2)
        beta = beta.sigmoid()
        state = past.transpose(2, 3)
        query = l2_norm(q).transpose(1, 2)
        key = l2_norm(k).transpose(1, 2)
        value = v.transpose(1, 2)
        x, state = linear_attention(
            query, key, value, state=state, decay=decay, beta=beta
        )
        return x.transpose(1, 2), state.transpose(2, 3)

    def step(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        decay: Tensor,
        beta: Tensor,
        cache: dict | None = None,
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = q.new_zeros(3, 4, 6, 8)
            cache = {"past": zeros}
        y, *present = self(q, k, v, decay, beta, **cache)
        return y, dict(zip(["past"], present))
