# Nodes: CausalConv
"""PyTorch version of an ONNX model (opset 27).

Inputs:
    x: float32 [N, 3, L]
    past: float32 [N, 3, 3]

Outputs:
    y: float32 [N, 3, L]
    present: float32 [N, 3, 3]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def causal_conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    state: Tensor | None = None,
    dilation: int = 1,
) -> tuple[Tensor, Tensor]:
    """A depthwise convolution over the past, and the samples that the next call needs."""
    channels, _, kernel = weight.shape
    length = x.shape[2]
    if state is None:
        samples = F.pad(x, ((kernel - 1) * dilation, 0))
    else:
        samples = torch.cat([state, x], dim=2)
    if length == 0:
        return x, samples
    y = F.conv1d(samples, weight, bias, dilation=dilation, groups=channels)
    return y, samples[:, :, length:]


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(3, 1, 4), std=0.02))
        self.bias = nn.Parameter(torch.zeros(3))

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        x, state = causal_conv1d(x, self.weight, bias=self.bias, state=past)
        return F.silu(x), state

    def step(self, x: Tensor, cache: dict | None = None) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = x.shape[0]
            zeros = x.new_zeros(batch, 3, 3)
            cache = {"past": zeros}
        y, *present = self(x, **cache)
        return y, dict(zip(["past"], present))
