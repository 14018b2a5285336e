# Nodes: Dequantize DynamicQuantize QuantizedLSTM QuantizedWeight Reshape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [4, 2, 3]

Outputs:
    y: float32 [4, 2, 2, 2]
    h: float32 [2, 2, 2]
    c: float32 [2, 2, 2]
"""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


class QuantizedWeight(nn.Module):
    """A tensor that is stored quantized. Calling it gives the floats."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        self.values = nn.Buffer(torch.zeros(shape, dtype=dtype))
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=torch.int32))

    def forward(self) -> Tensor:
        return dequantize(self.values, self.scale, self.zero_point)


def integer_range(dtype: torch.dtype, bits: int | None = None) -> tuple[int, int]:
    """The limits of an integer type, or of its low `bits`."""
    count = 2 ** (bits or 8 * dtype.itemsize)
    return (-count // 2, count // 2 - 1) if dtype.is_signed else (0, count - 1)


def quantize(
    x: Tensor,
    scale: Tensor | float,
    zero_point: Tensor | int,
    dtype: torch.dtype,
    bits: int | None = None,
) -> Tensor:
    steps = (x.float() / scale).round() + zero_point
    return steps.clamp(*integer_range(dtype, bits)).to(dtype)


def uint8_parameters(x: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and zero point that map the range of `x`, and zero, onto 0 to 255."""
    x = x.detach() if x.numel() else x.new_zeros(1)
    low, high = x.min().float().clamp(max=0), x.max().float().clamp(min=0)
    scale = torch.where(high == low, 1, (high - low) / 255)
    return scale, (-low / scale).round()


def quantize_dynamically(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`x` as uint8, with its scale and zero point."""
    scale, zero_point = uint8_parameters(x)
    codes = quantize(x, scale, zero_point, torch.uint8)
    return codes, scale.to(x.dtype), zero_point.to(torch.uint8)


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


def round_through(x: Tensor) -> Tensor:
    """Round a temporary tensor. Gradients pass as if nothing had happened."""
    return x.round() + (x - x.detach()) if x.requires_grad else x.round_()


def dynamic_steps(x: Tensor) -> tuple[Tensor, Tensor]:
    """`x` in whole steps from zero, of which its range has 255, and the step's size."""
    scale, zero_point = uint8_parameters(x)
    steps = (x.float() / scale).clamp_max_(255 - zero_point)
    return round_through(steps), scale


def with_quantized_state(
    cell: Callable[..., list[Tensor]],
) -> Callable[..., list[Tensor]]:
    """An LSTM step that first rounds its hidden state to 8 bits."""

    def step(
        x: Tensor, weight: Tensor, bias: Tensor, h: Tensor, c: Tensor
    ) -> list[Tensor]:
        steps, scale = dynamic_steps(h)
        return cell(x, weight, bias, (steps * scale).to(h.dtype), c)

    return step


def clip_gate(x: Tensor, limit: float | None) -> Tensor:
    return x if limit is None else x.clamp(-limit, limit)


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


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = QuantizedWeight(
            shape=(2, 3, 8), dtype=torch.int8, scale_shape=(2, 1, 1)
        )
        self.weight2 = QuantizedWeight(
            shape=(2, 2, 8), dtype=torch.int8, scale_shape=(2, 1, 1)
        )
        self.bias = nn.Parameter(nn.init.normal_(torch.empty(2, 16), std=0.02))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight = self.weight().transpose(1, 2)
        weight2 = self.weight2().transpose(1, 2)
        codes, scale, zero_point = quantize_dynamically(x)
        x = dequantize(codes, scale, zero_point)
        x, h, c = run_cells(
            [with_quantized_state(lstm_cell()), with_quantized_state(lstm_cell())],
            x,
            weight,
            weight2,
            bias=self.bias,
            initial=[None, None],
        )
        return x.reshape(4, 2, 2, 2).transpose(1, 2), h, c
