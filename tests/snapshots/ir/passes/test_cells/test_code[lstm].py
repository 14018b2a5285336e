# Nodes: LSTMCell
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]
    h: float32 [N, 3]
    c: float32 [N, 3]

Outputs:
    y: float32 [N, 3]
    m: float32 [N, 3]
"""

import torch
from torch import Tensor, nn


class OneBiasLSTMCell(nn.LSTMCell):
    """An LSTM cell whose second bias stays 0, as in Keras."""

    def __init__(
        self, inputs: int, size: int, dtype: torch.dtype | None = None
    ) -> None:
        super().__init__(inputs, size, dtype=dtype)
        del self.bias_hh
        zeros = torch.zeros_like(self.bias_ih)
        self.register_buffer("bias_hh", zeros, persistent=False)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell = OneBiasLSTMCell(4, 3)

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        h, c = self.cell(x, (h, c))
        return h, c
