# Nodes: Binary Gradient
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [N]
    b: float32 [N]

Outputs:
    y: float32 [N]
    da: float32 [N]
    db: float32 [N]
"""

import torch
from torch import Tensor, nn


def differentiable(x: Tensor) -> Tensor:
    """A copy of `x` with a gradient of its own, through which `x` still trains."""
    return x.clone().requires_grad_()


def gradients(y: Tensor, *xs: Tensor) -> tuple[Tensor, ...]:
    """The gradient of the sum of `y` with respect to each of `xs`."""
    if not y.requires_grad:
        return tuple(torch.zeros_like(x) for x in xs)
    nested = torch.is_grad_enabled()
    return torch.autograd.grad(
        y, xs, torch.ones_like(y), create_graph=nested, materialize_grads=True
    )


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        with torch.enable_grad():
            x = differentiable(a)
            y = differentiable(b)
            result = x * x * y
        grad, grad2 = gradients(result, x, y)
        return a * a * b, grad, grad2
