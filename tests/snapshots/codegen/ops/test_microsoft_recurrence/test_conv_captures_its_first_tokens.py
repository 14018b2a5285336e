# Nodes: Conv Gather JoinHistories LeadingTokens PadTokens Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [9, 6]
    offsets: int32 [4]
    past: float32 [3, 6, 2]
    counts: int32 [3]

Outputs:
    y: float32 [9, 6]
    present: float32 [3, 6, 2]
    update: float32 [3, 4, 6]
"""

import torch
from torch import Tensor, nn


def locate_tokens(x: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """For each token, its sequence and its place in it. `offsets` bound the sequences."""
    tokens = torch.arange(x.shape[0], device=x.device)
    sequence = torch.searchsorted(offsets[1:].long(), tokens, right=True)
    return sequence, tokens - offsets[sequence]


def join_histories(
    x: Tensor, past: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """One signal [1, channels, length], in which each sequence follows its past.

    Also gives where each token's window starts in it, and the next past.
    """
    batch, channels, size = past.shape
    sequence, _ = locate_tokens(x, offsets)
    windows = torch.arange(x.shape[0], device=x.device) + size * sequence
    history = torch.arange(batch * size, device=x.device).view(batch, size)
    samples = x.new_zeros(x.shape[0] + batch * size, channels)
    samples[offsets[:-1, None] + history] = past.mT
    samples[windows + size] = x
    return samples.T[None], windows, samples[offsets[1:, None] + history].mT


def leading_tokens(x: Tensor, counts: Tensor, capacity: int) -> Tensor:
    """The first `counts` tokens of [batch, length, ...], with zeros up to `capacity`."""
    x = torch.cat([x[:, :capacity], x.new_zeros(x.shape[0], capacity, *x.shape[2:])], 1)
    is_kept = torch.arange(capacity, device=x.device) < counts[:, None]
    return x[:, :capacity].where(is_kept.view(*is_kept.shape, *[1] * (x.ndim - 2)), 0)


def pad_tokens(x: Tensor, offsets: Tensor) -> Tensor:
    """From [tokens, ...] to [batch, length, ...], with zeros after each sequence."""
    lengths = offsets.diff()
    padded = x.new_zeros(lengths.shape[0], lengths.max().item(), *x.shape[1:])
    return padded.index_put(locate_tokens(x, offsets), x)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(6, 6, kernel_size=3, groups=6)

    def forward(
        self, x: Tensor, offsets: Tensor, past: Tensor, counts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        samples, windows, state = join_histories(x, past, offsets)
        hidden = self.conv(samples)[0].T[windows]
        return hidden, state, leading_tokens(pad_tokens(x, offsets), counts, capacity=4)

    def step(
        self, x: Tensor, offsets: Tensor, counts: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = x.new_zeros(3, 6, 2)
            cache = {"past": zeros}
        y, *present, update = self(x, offsets, counts=counts, **cache)
        return y, update, dict(zip(["past"], present))
