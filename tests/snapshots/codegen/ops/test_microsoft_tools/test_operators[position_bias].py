# Nodes: RelativePositionBias
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [S]

Outputs:
    y: float32 [1, 2, S, S]
"""

import math

import torch
from torch import Tensor, nn


def relative_position_buckets(
    queries: int,
    keys: int,
    num_buckets: int,
    max_distance: int,
    bidirectional: bool,
    device: torch.device,
) -> Tensor:
    """For each query and key, a bucket: one for each short distance, then wider ones."""
    positions = torch.arange(queries, device=device)[:, None]
    ahead = torch.arange(keys, device=device) - positions
    distance = ahead.abs() if bidirectional else (-ahead).clamp(min=0)
    count = num_buckets // 2 if bidirectional else num_buckets
    exact = count // 2
    share = torch.log(distance.clamp(min=exact) / exact) / math.log(
        max_distance / exact
    )
    wide = (exact + (share * (count - exact)).long()).clamp(max=count - 1)
    buckets = distance.where(distance < exact, wide)
    return buckets + count * (ahead > 0) if bidirectional else buckets


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.relative_attention_bias = nn.Embedding(32, 2)

    def forward(self, x: Tensor) -> Tensor:
        length = x.shape[0]
        buckets = relative_position_buckets(
            length,
            length,
            num_buckets=32,
            max_distance=40,
            bidirectional=True,
            device=x.device,
        )
        return self.relative_attention_bias(buckets).permute(2, 0, 1).unsqueeze(0)
