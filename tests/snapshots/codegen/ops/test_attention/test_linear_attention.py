# Nodes: LinearAttention Reshape Transpose Unsqueeze
"""PyTorch version of an ONNX model (opset 27).

Inputs:
    q: float32 [B, T, 8]
    k: float32 [B, T, 4]
    v: float32 [B, T, 6]
    g: float32 [B, T, 2]
    beta: float32 [B, T, 1]

Outputs:
    y: float32 [B, T, 12]
    state: float32 [B, 2, 2, 3]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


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


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    state: Tensor


class Model(nn.Module):
    def forward(
        self, q: Tensor, k: Tensor, v: Tensor, g: Tensor, beta: Tensor
    ) -> ModelOutput:
        query = q.unflatten(-1, (4, 2)).transpose(1, 2)
        key = k.unflatten(-1, (2, 2)).transpose(1, 2)
        value = v.unflatten(-1, (2, 3)).transpose(1, 2)
        decay = g.unsqueeze(3).transpose(1, 2)
        x, state = linear_attention(query, key, value, decay=decay, beta=beta)
        x = x.transpose(1, 2).flatten(2)
        return exportable(ModelOutput(x, state))
