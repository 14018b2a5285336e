# Nodes: Binary Clip DecodeRows Gather Where
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    ids: int64 [B, T]

Outputs:
    y: float32 [B, T, 64]
"""

import torch
from torch import Tensor, nn


def float_at(blocks: Tensor, start: int, dtype: torch.dtype = torch.float16) -> Tensor:
    """The float that each block holds from byte `start` on."""
    field = blocks[:, start : start + dtype.itemsize]
    return field.clone(memory_format=torch.contiguous_format).view(dtype).float()


def decode_q8_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * blocks[:, 2:].to(torch.int8)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Filled from the file.
        self.constant = nn.Buffer(torch.zeros(5, 68, dtype=torch.uint8))

    def forward(self, ids: Tensor) -> Tensor:
        x = self.constant[torch.where(ids < 5, ids.clamp(min=0), 0)]
        x = (
            decode_q8_0(x.reshape(-1, 34))
            .reshape(x.shape[:-1] + (64,))
            .to(torch.float32)
        )
        return x
