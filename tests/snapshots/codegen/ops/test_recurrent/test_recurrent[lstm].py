# Nodes: RecurrentLayer Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [T, N, 3]
    h0: float32 [1, N, 2]
    c0: float32 [1, N, 2]

Outputs:
    y: float32 [T, 1, N, 2]
    h: float32 [1, N, 2]
    c: float32 [1, N, 2]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(3, 2)

    def forward(
        self, x: Tensor, h0: Tensor, c0: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        x, (h, c) = self.lstm(x, (h0, c0))
        return x.unsqueeze(1), h, c

    def step(self, x: Tensor, cache: dict | None = None) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = x.shape[1]
            zeros = x.new_zeros(1, batch, 2)
            cache = dict.fromkeys(["h0", "c0"], zeros)
        y, *present = self(x, **cache)
        return y, dict(zip(["h0", "c0"], present))
