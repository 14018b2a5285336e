# Nodes: OptimizerStep
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    r: float32 []
    t: int64 []
    x1: float32 [1]
    x2: float32 [2]
    g1: float32 [1]
    g2: float32 [2]
    v1: float32 [1]
    v2: float32 [2]

Outputs:
    new_x1: float32 [1]
    new_x2: float32 [2]
    new_v1: float32 [1]
    new_v2: float32 [2]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def adagrad_step(
    rate: Tensor,
    step: Tensor,
    x: Tensor,
    grad: Tensor,
    squares: Tensor,
    norm_coefficient: float,
    decay_factor: float,
    epsilon: float,
) -> tuple[Tensor, Tensor]:
    """The new weight and the new sum of squared gradients."""
    rate = rate.to(x.dtype) / (1 + step.to(x.dtype) * decay_factor)
    grad = grad + norm_coefficient * x
    squares = squares + grad.square()
    return x - rate * grad / (squares.sqrt() + epsilon), squares


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    new_x1: Tensor
    new_x2: Tensor
    new_v1: Tensor
    new_v2: Tensor


class Model(nn.Module):
    def forward(
        self,
        r: Tensor,
        t: Tensor,
        x1: Tensor,
        x2: Tensor,
        g1: Tensor,
        g2: Tensor,
        v1: Tensor,
        v2: Tensor,
    ) -> ModelOutput:
        new_x1, new_v1 = adagrad_step(
            r, t, x1, g1, v1, norm_coefficient=0.01, decay_factor=0.1, epsilon=1e-06
        )
        new_x2, new_v2 = adagrad_step(
            r, t, x2, g2, v2, norm_coefficient=0.01, decay_factor=0.1, epsilon=1e-06
        )
        return exportable(ModelOutput(new_x1, new_x2, new_v1, new_v2))
