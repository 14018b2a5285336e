# Nodes: MurmurHash
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: int32 [N]
"""

import numpy as np
import torch
from torch import Tensor, nn


def murmur_hash3(key: bytes, seed: int) -> int:
    """The 32-bit form of MurmurHash3."""

    def rotate(word: int, bits: int) -> int:
        word %= 2**32
        return (word << bits | word >> 32 - bits) % 2**32

    state = seed
    for start in range(0, len(key), 4):
        word = int.from_bytes(key[start : start + 4], "little")
        state ^= rotate(word * 0xCC9E2D51, 15) * 0x1B873593 % 2**32
        if start + 4 <= len(key):
            state = (rotate(state, 13) * 5 + 0xE6546B64) % 2**32
    state ^= len(key)
    state = (state ^ state >> 16) * 0x85EBCA6B % 2**32
    state = (state ^ state >> 13) * 0xC2B2AE35 % 2**32
    return state ^ state >> 16


def hash_elements(
    x: Tensor | np.ndarray, device: torch.device, seed: int = 0
) -> Tensor:
    """The hash of each string in UTF-8, or of each number's bytes."""
    if isinstance(x, Tensor):
        keys = [number.tobytes() for number in x.numpy(force=True).flat]
    else:
        keys = [text.encode() for text in x.flat]
    hashes = [murmur_hash3(key, seed) for key in keys]
    return torch.tensor(hashes, dtype=torch.int64, device=device).reshape(x.shape)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Tells forward() where the model has been moved.
        self._anchor = nn.Buffer(torch.empty(0), persistent=False)

    def forward(self, x: np.ndarray) -> Tensor:
        return hash_elements(x, self._anchor.device, seed=4294967289).to(torch.int32)
