# Nodes: RecurrentLayer Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    c: float32 [1, batch, 4]
    x: float32 [steps, batch, 3]
    h: float32 [1, batch, 4]

Outputs:
    a: float32 [1, batch, 4]
    y: float32 [steps, 1, batch, 4]
    b: float32 [1, batch, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(3, 4, bias=False)

    def forward(self, c: Tensor, x: Tensor, h: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, (h, c) = self.lstm(x, (h, c))
        return h, x.unsqueeze(1), c

    def step(self, x: Tensor, cache: dict | None = None) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = x.shape[1]
            zeros = x.new_zeros(1, batch, 4)
            cache = dict.fromkeys(["c", "h"], zeros)
        present = self(x=x, **cache)
        y = present[1]
        present = [present[i] for i in (0, 2)]
        return y, dict(zip(["h", "c"], present))
