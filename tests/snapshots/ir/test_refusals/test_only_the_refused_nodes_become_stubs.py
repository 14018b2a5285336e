# Nodes: ArgExtremum Gather If Stub
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]
    c: bool []

Outputs:
    y: float32 of unknown rank
"""

import torch
from torch import Tensor, nn


def a_ten(x: Tensor, *, operator: str) -> Tensor:
    # TODO: write this operator. It must return:
    # - float32 (an assumption: the file gives no type)
    raise NotImplementedError(
        "ATen (domain ai.onnx, opset 21): 'histc' is not among the ATen functions that `onnx-import ops` lists"
    )


def arg_max(x: Tensor, *, dim: int) -> Tensor:
    # TODO: write this operator. It must return:
    # - int64
    raise NotImplementedError(
        "ArgMax (domain ai.onnx, opset 13): attribute 'dim' is not supported"
    )


def pad(x0: Tensor, x1: Tensor, *, mode: str) -> Tensor:
    # TODO: write this operator. It must return:
    # - float32
    raise NotImplementedError(
        "Pad (domain ai.onnx, opset 21): mode='symmetric' is none of constant, reflect, edge, wrap"
    )


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.indices = nn.Buffer(torch.tensor([0, 1, 0, 1]))

    def forward(self, x: Tensor, c: Tensor) -> Tensor:
        y = a_ten(x, operator="histc")
        x = y[arg_max(x, dim=1) if c else x.argmax(dim=1, keepdim=True)]
        return pad(x, self.indices, mode="symmetric")
