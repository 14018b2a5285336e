# Nodes: Binary HashNGrams
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int64 [2, T]
    head: int64 [2, 3]

Outputs:
    y: int64 [2, T, 6]
    tail: int64 [2, 3]
"""

import torch
from torch import Tensor, nn


def hash_ngrams(
    tokens: Tensor,
    multipliers: Tensor,
    moduli: Tensor,
    size: int,
    fill: int,
    past: Tensor | None = None,
    resets: bool = False,
) -> tuple[Tensor, Tensor]:
    """The hashes of the n-grams that end at each token, and the next call's `past`.

    `fill` stands for what precedes a sequence. With `resets`, it also ends one.
    """
    batch, length = tokens.shape
    if past is None:
        past = tokens.new_full((batch, size - 1), fill)
    history = torch.cat([past, tokens], dim=1)
    mixed, hashes = tokens * multipliers[0], []
    has_ended = torch.zeros_like(tokens, dtype=torch.bool)
    for back, heads in enumerate(moduli.chunk(size - 1), start=1):
        earlier = history.narrow(1, size - 1 - back, length)
        if resets:
            has_ended = has_ended | (earlier == fill)
        mixed = mixed ^ earlier.masked_fill(has_ended, fill) * multipliers[back]
        hashes.append(mixed[..., None] % heads)
    return torch.cat(hashes, dim=2), history[:, length:]


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.multipliers = nn.Buffer(
            torch.tensor([3074457345618258602, 7, -614891469123651721, 11])
        )
        self.moduli = nn.Buffer(torch.tensor([101, 103, 107, 109, 113, 127]))
        self.indices = nn.Buffer(torch.arange(0, 1200, 200))

    def forward(self, x: Tensor, head: Tensor) -> tuple[Tensor, Tensor]:
        hashes, present = hash_ngrams(
            x,
            multipliers=self.multipliers,
            moduli=self.moduli,
            past=head,
            size=4,
            fill=2,
            resets=True,
        )
        return hashes + self.indices, present

    def step(self, x: Tensor, cache: dict | None = None) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = x.new_zeros(2, 3)
            cache = {"head": zeros}
        y, *present = self(x, **cache)
        return y, dict(zip(["head"], present))
