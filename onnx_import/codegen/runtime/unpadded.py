"""Between a batch that is padded on the right and one list of its real tokens."""

import torch
import torch.nn.functional as F
from torch import Tensor


def remove_padding(x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The real tokens, their offsets, where each sequence starts, and the longest.

    The offsets count through the flattened batch. Those of the padding come last.
    """
    is_padding = torch.arange(x.shape[1], device=x.device) >= lengths[:, None]
    offsets = is_padding.flatten().argsort(stable=True).view_as(is_padding)
    starts = F.pad(lengths.cumsum(0), (1, 0))
    return x[~is_padding], offsets.int(), starts.int(), lengths.amax(0, keepdim=True)


def restore_padding(tokens: Tensor, offsets: Tensor) -> Tensor:
    """Put each token at its offset in a batch of zeros."""
    rows = offsets.flatten().narrow(0, 0, tokens.shape[0]).long()
    padded = tokens.new_zeros(offsets.numel(), *tokens.shape[1:])
    return padded.index_copy(0, rows, tokens).unflatten(0, offsets.shape)
