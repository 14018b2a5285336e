# Nodes: AppendToBuffer DotProductAttention Reshape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [4, 1, 8]
    k: float32 [4, 1, 8]
    v: float32 [4, 1, 8]
    past_k: float32 [4, 2, 6, 4]
    past_v: float32 [4, 2, 6, 4]
    used: int32 [1]
    beams: int32 [2, 2, 6]

Outputs:
    y: float32 [4, 1, 8]
    new_k: float32 [4, 2, 6, 4]
    new_v: float32 [4, 2, 6, 4]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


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


class Model(nn.Module):
    def forward(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        past_k: Tensor,
        past_v: Tensor,
        used: Tensor,
        beams: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        query = q.reshape(4, 1, 2, 4).transpose(1, 2)
        x = k.reshape(4, 1, 2, 4).transpose(1, 2)
        y = v.reshape(4, 1, 2, 4).transpose(1, 2)
        key, buffer = append_to_buffer(past_k, x, used.item(), beams=beams)
        value, buffer2 = append_to_buffer(past_v, y, used.item(), beams=beams)
        x = F.scaled_dot_product_attention(query, key, value)
        return x.transpose(1, 2).reshape(4, 1, 8), buffer, buffer2

    def step(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        used: Tensor,
        beams: Tensor,
        cache: dict | None = None,
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            zeros = q.new_zeros(4, 2, 6, 4)
            cache = dict.fromkeys(["past_k", "past_v"], zeros)
        y, *present = self(q, k, v, used=used, beams=beams, **cache)
        return y, dict(zip(["past_k", "past_v"], present))
