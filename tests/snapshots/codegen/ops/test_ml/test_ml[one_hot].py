# Nodes: Cast Locate OneHotCategory
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float64 [N, 2]

Outputs:
    y: float32 [N, 2, 3]
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def locate(x: Tensor, keys: Tensor) -> Tensor:
    """The position of each element among `keys`, or `len(keys)`. NaN can be a key."""
    shape, x = x.shape, x.flatten()  # a 0-d index would be read on the host
    ordered, order = keys.sort()
    numbers = ordered.nan_to_num(math.inf, math.inf, -math.inf)  # NaN sorts last
    last = len(keys) - 1
    nearest = torch.searchsorted(numbers, x.contiguous()).clamp(max=last)
    is_nan = x.isnan() & ordered[last].isnan()
    position = order[nearest.masked_fill(is_nan, last)]
    return torch.where(is_nan | (keys[position] == x), position, len(keys)).view(shape)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.categories = nn.Buffer(torch.tensor([4, -1, 0]))

    def forward(self, x: Tensor) -> Tensor:
        x = locate(x.long(), self.categories)
        return F.one_hot(x, 4)[..., :-1].to(torch.float32)
