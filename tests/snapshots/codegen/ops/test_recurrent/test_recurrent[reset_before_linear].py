# Nodes: RecurrentLoop
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [T, N, 3]

Outputs:
    h: float32 [1, N, 2]
"""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def run_cells(
    cells: Sequence[Callable[..., list[Tensor]]],
    x: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias: Tensor | None = None,
    initial: Sequence[Tensor | None] = (None,),
    lengths: Tensor | None = None,
    reverse: bool = False,
    batch_first: bool = False,
) -> tuple[Tensor, ...]:
    """Run a cell over time. A second cell runs backwards. Gives steps and last states.

    The first axis of the weights and of each initial state is the direction.
    """
    x = x.transpose(0, 1) if batch_first else x
    if bias is None:
        bias = x.new_zeros(len(cells), 2 * weight_hh.shape[1])
    zeros = x.new_zeros(x.shape[1], weight_hh.shape[2])
    outputs, last_states = [], []
    for side, cell in enumerate(cells):
        bias_ih, bias_hh = bias[side].chunk(2)
        inputs = F.linear(x, weight_ih[side], bias_ih).unbind()
        weight = weight_hh[side]
        state = [zeros if part is None else part[side] for part in initial]
        steps = [zeros] * len(inputs)
        for t in range(len(inputs))[:: -1 if reverse or side else 1]:
            new = cell(inputs[t], weight, bias_hh, *state)
            if lengths is None:
                steps[t], state = new[0], new
            else:
                active = t < lengths[:, None]
                steps[t] = new[0].where(active, 0)
                state = [a.where(active, b) for a, b in zip(new, state)]
        if lengths is not None:
            state = [part.where(lengths[:, None] > 0, 0) for part in state]
        outputs.append(torch.stack(steps, dim=int(batch_first)))
        last_states.append(state)
    return torch.cat(outputs, dim=-1), *(torch.stack(s) for s in zip(*last_states))


def clip_gate(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else x.clamp(-limit, limit)


def gru_cell(
    gate: Callable[[Tensor], Tensor] = torch.sigmoid,
    candidate: Callable[[Tensor], Tensor] = torch.tanh,
    clip: float | None = None,
    linear_before_reset: bool = False,
) -> Callable[..., list[Tensor]]:
    """A GRU step for `run_cells`, with gates in the order update, reset, new."""

    def step(x: Tensor, weight: Tensor, bias: Tensor, h: Tensor) -> list[Tensor]:
        n = 2 * h.shape[1]
        gates = x[:, :n] + F.linear(h, weight[:n], bias[:n])
        update, reset = gate(clip_gate(gates, clip)).chunk(2, dim=1)
        if linear_before_reset:
            recalled = reset * F.linear(h, weight[n:], bias[n:])
        else:
            recalled = F.linear(reset * h, weight[n:], bias[n:])
        new = candidate(clip_gate(x[:, n:] + recalled, clip))
        return [(1 - update) * new + update * h]

    return step


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight_ih = nn.Parameter(nn.init.normal_(torch.empty(1, 6, 3), std=0.02))
        self.weight_hh = nn.Parameter(nn.init.normal_(torch.empty(1, 6, 2), std=0.02))
        self.bias = nn.Parameter(torch.zeros(1, 12))

    def forward(self, x: Tensor) -> Tensor:
        _, h = run_cells(
            [gru_cell()], x, self.weight_ih, self.weight_hh, bias=self.bias
        )
        return h
