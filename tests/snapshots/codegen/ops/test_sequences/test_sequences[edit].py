# Nodes: SequenceAt SequenceErase SequenceInsert
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    s: list of float32 [?, 2]
    x: float32 [4, 2]
    p: int64 []

Outputs:
    t: list of float32 [?, 2]
    y: float32 [?, 2]
    n: int64 []
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(
        self, s: list[Tensor], x: Tensor, p: Tensor
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        position = p.item()
        items = [*s[:position], x, *s[position:]]
        position = p.item()
        items = items[:position] + items[position:][1:]
        return items, items[p.item()], torch.full((), len(items), device=x.device)
