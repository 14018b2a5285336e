"""Caches of shape [batch, heads, rows, size] that keep their length."""

import torch
from torch import Tensor


def append_to_buffer(
    buffer: Tensor, new: Tensor, used: int, beams: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The first `used` rows followed by `new`, and the buffer with `new` after them.

    While a beam search decodes single tokens, `beams[prompt, beam, row]` says which
    of the prompt's beams holds that row of a beam's past.
    """
    rows = torch.arange(used, device=buffer.device)
    past = buffer.index_select(2, rows)
    if beams is not None and new.shape[2] == 1:
        firsts = torch.arange(0, len(buffer), beams.shape[1], device=buffer.device)
        owners = (firsts[:, None, None] + beams[:, :, rows]).flatten(0, 1)
        past = past.gather(0, owners[:, None, :, None].expand_as(past))
    free = used + torch.arange(new.shape[2], device=buffer.device)
    return torch.cat([past, new], dim=2), buffer.index_copy(2, free, new)
