"""Exact products of integers. GPUs have no kernels for them, and some no float64."""

import torch
from torch import Tensor


def integer_matmul(
    a: Tensor, b: Tensor, a_zero_point: Tensor | int = 0, b_zero_point: Tensor | int = 0
) -> Tensor:
    """The int32 product of 8-bit tensors. float32 is exact for 256 terms at a time."""
    a, b = a.float() - a_zero_point, b.float() - b_zero_point
    parts = zip(a.split(256, -1), b.split(256, max(b.ndim - 2, 0)))
    products = ((columns @ rows).int() for columns, rows in parts)
    return sum(products, next(products))


def integer_conv(
    x: Tensor,
    weight: Tensor,
    stride: tuple[int, ...],
    dilation: tuple[int, ...],
    groups: int = 1,
) -> Tensor:
    """The int32 convolution of 8-bit values. torch's own algorithms may round."""
    rank = weight.ndim - 2
    for axis, (step, gap) in enumerate(zip(stride, dilation), 2):
        x = x.unfold(axis, (weight.shape[axis] - 1) * gap + 1, step)[..., ::gap]
    # From [batch, channels, *positions, *kernel] to a column for each position.
    columns = x.flatten(-rank).movedim(-1, 2).flatten(-rank)
    columns = columns.flatten(1, 2).unflatten(1, (groups, -1))
    y = integer_matmul(weight.flatten(1).unflatten(0, (groups, -1)), columns)
    return y.flatten(1, 2).unflatten(2, x.shape[2:-rank])


def matmul_on_any_device(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b`, which torch has for integers only on a CPU."""
    if a.is_cpu:
        return a @ b
    if b.ndim == 1:
        return (a * b).sum(-1, dtype=a.dtype)
    a, b = a.unsqueeze(-1), b.unsqueeze(-3) if a.ndim > 1 else b
    parts = zip(a.split(32, -2), b.split(32, -2))  # to bound the memory
    sums = ((left * right).sum(-2, dtype=a.dtype) for left, right in parts)
    return sum(sums, next(sums))


def einsum_on_any_device(equation: str, *operands: Tensor) -> Tensor:
    """`torch.einsum`, which sums products of integers only on a CPU."""
    if operands[0].is_cpu:
        return torch.einsum(equation, *operands)
    terms, result = equation.split("->")
    summed = "".join(sorted(set(terms) - set(result) - {","})).replace(".", "...")
    y = torch.einsum(f"{terms}->{summed}{result}", *operands)
    for _ in range(len(summed) if "." in result else y.ndim - len(result)):
        y = y.sum(0)
    return y
