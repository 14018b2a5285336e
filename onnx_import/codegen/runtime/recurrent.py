"""Recurrent layers with padding, or with settings that torch.nn lacks."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def run_padded(
    layer: nn.RNNBase, x: Tensor, lengths: Tensor, initial: Any = None
) -> tuple[Tensor, Any]:
    """Run a recurrent layer up to each sequence's length. The rest is zeros."""
    batch_first = layer.batch_first
    packed = nn.utils.rnn.pack_padded_sequence(
        x, lengths.clamp(min=1).cpu(), batch_first, enforce_sorted=False
    )
    packed, state = layer(packed, initial)
    steps, _ = nn.utils.rnn.pad_packed_sequence(
        packed, batch_first, total_length=x.shape[int(batch_first)]
    )
    empty = (lengths == 0)[:, None]
    steps = steps.masked_fill(empty[:, None] if batch_first else empty, 0)
    if isinstance(state, tuple):
        return steps, tuple(part.masked_fill(empty, 0) for part in state)
    return steps, state.masked_fill(empty, 0)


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


def rnn_cell(
    activation: Callable[[Tensor], Tensor] = torch.tanh, clip: float | None = None
) -> Callable[..., list[Tensor]]:
    """An Elman step for `run_cells`."""

    def step(x: Tensor, weight: Tensor, bias: Tensor, h: Tensor) -> list[Tensor]:
        return [activation(clip_gate(x + F.linear(h, weight, bias), clip))]

    return step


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


def lstm_cell(
    gate: Callable[[Tensor], Tensor] = torch.sigmoid,
    candidate: Callable[[Tensor], Tensor] = torch.tanh,
    output: Callable[[Tensor], Tensor] = torch.tanh,
    clip: float | None = None,
    peepholes: Tensor | None = None,
    coupled: bool = False,
) -> Callable[..., list[Tensor]]:
    """An LSTM step for `run_cells`, with gates in the order input, output, forget, cell.

    A `coupled` cell forgets as much as it takes in.
    """

    def opened(x: Tensor, index: int, c: Tensor) -> Tensor:
        if peepholes is not None:
            x = x + peepholes.chunk(3)[index] * c
        return gate(clip_gate(x, clip))

    def step(
        x: Tensor, weight: Tensor, bias: Tensor, h: Tensor, c: Tensor
    ) -> list[Tensor]:
        i, o, f, new = (x + F.linear(h, weight, bias)).chunk(4, dim=1)
        i = opened(i, 0, c)
        f = 1 - i if coupled else opened(f, 2, c)
        c = f * c + i * candidate(clip_gate(new, clip))
        return [opened(o, 1, c) * output(c), c]

    return step


def gate_activation(
    name: str, alpha: float, beta: float = 0.0
) -> Callable[[Tensor], Tensor]:
    """An activation with parameters, for a recurrent cell."""
    functions = {
        "affine": lambda x: alpha * x + beta,
        "elu": lambda x: F.elu(x, alpha),
        "hardsigmoid": lambda x: (alpha * x + beta).clamp(0, 1),
        "leakyrelu": lambda x: F.leaky_relu(x, alpha),
        "scaledtanh": lambda x: alpha * torch.tanh(beta * x),
        "thresholdedrelu": lambda x: F.threshold(x, alpha, 0),
    }
    return functions[name]


class OneBiasLSTMCell(nn.LSTMCell):
    """An LSTM cell whose second bias stays 0, as in Keras."""

    def __init__(
        self, inputs: int, size: int, dtype: torch.dtype | None = None
    ) -> None:
        super().__init__(inputs, size, dtype=dtype)
        del self.bias_hh
        zeros = torch.zeros_like(self.bias_ih)
        self.register_buffer("bias_hh", zeros, persistent=False)


class SingleStepLSTM(nn.LSTM):
    """Runs one step as a cell, since nn.LSTM reorders all its weights on each call."""

    def forward(self, x: Tensor, state: Any) -> Any:  # type: ignore[override]
        time = int(self.batch_first)
        if x.shape[time] != 1:
            return super().forward(x, state)
        state = [part.squeeze(0) for part in state]
        h, c = torch.lstm_cell(x.squeeze(time), state, *self.all_weights[0])
        return h.unsqueeze(time).clone(), (h.unsqueeze(0), c.unsqueeze(0))
