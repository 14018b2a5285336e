# Nodes: DecodeBlocks
"""PyTorch version of an ONNX model (opset 29).

Inputs:
    x: uint8 [162]

Outputs:
    y: float32 [9, 32]
"""

import torch
from torch import Tensor, nn


def bit_fields(data: Tensor, bits: int, run: int = 1) -> Tensor:
    """From each `run` bytes, the lowest `bits` of them all, then the next, and so on."""
    runs = data.int().unflatten(1, (-1, run))
    fields = [runs >> low & 2**bits - 1 for low in range(0, 8, bits)]
    return torch.stack(fields, dim=2).flatten(1)


def float_at(blocks: Tensor, start: int, dtype: torch.dtype = torch.float16) -> Tensor:
    """The float that each block holds from byte `start` on."""
    field = blocks[:, start : start + dtype.itemsize]
    return field.clone(memory_format=torch.contiguous_format).view(dtype).float()


def decode_q4_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * (bit_fields(blocks[:, 2:], 4, 16) - 8)


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return decode_q4_0(x.reshape(-1, 18)).reshape(9, 32).to(torch.float32)
