"""Optimizer steps and gradients as pure functions."""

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


def adam_step(
    rate: Tensor,
    step: Tensor,
    x: Tensor,
    grad: Tensor,
    mean: Tensor,
    squares: Tensor,
    norm_coefficient: float,
    alpha: float,
    beta: float,
    epsilon: float,
    norm_coefficient_post: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """The new weight and the new running means of the gradient and its square."""
    rate, step = rate.to(x.dtype), step.to(x.dtype)
    rate = rate.where(step <= 0, rate * (1 - beta**step).sqrt() / (1 - alpha**step))
    grad = grad + norm_coefficient * x
    mean = alpha * mean + (1 - alpha) * grad
    squares = beta * squares + (1 - beta) * grad.square()
    x = x - rate * mean / (squares.sqrt() + epsilon)
    return (1 - norm_coefficient_post) * x, mean, squares


def momentum_step(
    rate: Tensor,
    step: Tensor,
    x: Tensor,
    grad: Tensor,
    velocity: Tensor,
    norm_coefficient: float,
    alpha: float,
    beta: float,
    nesterov: bool,
) -> tuple[Tensor, Tensor]:
    """The new weight and the new velocity."""
    grad = grad + norm_coefficient * x
    velocity = alpha * velocity + torch.where(step > 0, beta * grad, grad)
    direction = grad + alpha * velocity if nesterov else velocity
    return x - rate.to(x.dtype) * direction, velocity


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


def frozen(layer: nn.Module, *names: str) -> nn.Module:
    """The layer with these parameters, or all of them, as buffers that never train."""
    for name in names or dict(layer.named_parameters(recurse=False)):
        tensor = getattr(layer, name).detach()
        delattr(layer, name)
        layer.register_buffer(name, tensor)
    return layer
