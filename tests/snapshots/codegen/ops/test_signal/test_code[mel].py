# Nodes: MatMul MelFilters
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 33]

Outputs:
    y: float32 [N, 8]
"""

import torch
from torch import Tensor, nn


def mel_weights(
    bands: int,
    dft_length: int,
    sample_rate: int,
    low_hertz: float,
    high_hertz: float,
    dtype: torch.dtype | None = None,
    device: torch.device | None = None,
) -> Tensor:
    """Triangular filters, one a column, whose corners are evenly spaced in mels."""
    ratio = (700 + high_hertz) / (700 + low_hertz)
    hertz = [
        low_hertz + (700 + low_hertz) * (ratio ** (i / (bands + 2)) - 1)
        for i in range(bands + 2)
    ]
    corners = [(dft_length + 1) * edge // sample_rate for edge in hertz]
    edges = torch.tensor(corners, dtype=dtype, device=device)
    left, peak, right = edges[:-2], edges[1:-1], edges[2:]
    bins = torch.arange(dft_length // 2 + 1, device=device)[:, None]
    rising = 1 - (peak - bins) / (peak - left).clamp(min=1)
    falling = 1 - (bins - peak) / (right - peak).clamp(min=1)
    return torch.minimum(rising, falling).clamp(min=0)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mel_filters = nn.Buffer(
            mel_weights(8, 64, 8000, 20.0, 4000.0), persistent=False
        )

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.mel_filters
