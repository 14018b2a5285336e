# Nodes: Pack Unpack
"""PyTorch version of an ONNX model (opset 29).

Inputs:
    x: uint8 [13, 13]

Outputs:
    packed: uint8 [13, 5]
    y: uint8 [13, 13]
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def join_digits(digits: Tensor, base: int, count: int) -> Tensor:
    """Make a number of every `count` digits on the last axis."""
    places = base ** torch.arange(count, device=digits.device)
    digits = F.pad(digits.long(), (0, -digits.shape[-1] % count))
    return (digits.unflatten(-1, (-1, count)) * places).sum(-1)


def split_digits(x: Tensor, base: int, count: int) -> Tensor:
    """Replace each number on the last axis by its `count` digits."""
    places = base ** torch.arange(count, device=x.device)
    return (x.long()[..., None] // places % base).flatten(-2)


def pack_codes(
    x: Tensor, dtype: torch.dtype, radix: int, group_size: int = 1, dim: int = -1
) -> Tensor:
    """Write each group of codes as one number, in as few bits as hold any such group."""
    groups = join_digits(x.movedim(dim, -1), radix, group_size)
    bits = split_digits(groups, 2, (radix**group_size - 1).bit_length())
    return join_digits(bits, 2, 8 * dtype.itemsize).movedim(-1, dim).to(dtype)


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


def unpack_codes(
    x: Tensor, count: int, radix: int, group_size: int = 1, dim: int = -1
) -> Tensor:
    """Read `count` codes that were packed in groups."""
    bits = split_digits(x.movedim(dim, -1), 2, 8 * x.dtype.itemsize)
    groups = join_digits(bits, 2, (radix**group_size - 1).bit_length())
    codes = split_digits(groups, radix, group_size)[..., :count]
    return codes.movedim(-1, dim).to(torch.uint8)


class ModelOutput(NamedTuple):
    packed: Tensor
    y: Tensor


class Model(nn.Module):
    def forward(self, x: Tensor) -> ModelOutput:
        packed = pack_codes(x, torch.uint8, radix=8)
        return exportable(ModelOutput(packed, unpack_codes(packed, 13, radix=8)))
