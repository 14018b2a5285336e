# Nodes: CausalBias Concat DotProductAttention Reshape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [B, S, 8]
    k: float32 [B, S, 8]
    v: float32 [B, S, 8]
    pk: float32 [B, 2, P, 4]
    pv: float32 [B, 2, P, 4]

Outputs:
    y: float32 [B, S, 8]
    new_k: float32 [B, 2, S + P, 4]
    new_v: float32 [B, 2, S + P, 4]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def hide_future(
    query: Tensor, key: Tensor, bias: Tensor | None = None, offset: int = 0
) -> Tensor:
    """An additive causal mask. The last query sees every key."""
    queries = torch.arange(query.shape[2], device=key.device)[:, None]
    keys = torch.arange(key.shape[2], device=key.device)
    visible = (keys <= offset + queries) | (queries == query.shape[2] - 1)
    bias = key.new_zeros(()) if bias is None else bias
    return bias.where(visible, torch.finfo(key.dtype).min)


class Model(nn.Module):
    def forward(
        self, q: Tensor, k: Tensor, v: Tensor, pk: Tensor, pv: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        query = q.unflatten(-1, (2, 4)).transpose(1, 2)
        key = torch.cat([pk, k.unflatten(-1, (2, 4)).transpose(1, 2)], dim=2)
        value = torch.cat([pv, v.unflatten(-1, (2, 4)).transpose(1, 2)], dim=2)
        mask = hide_future(query, key, offset=pk.shape[2])
        x = F.scaled_dot_product_attention(query, key, value, mask)
        return x.transpose(1, 2).flatten(2), key, value

    def step(
        self, q: Tensor, k: Tensor, v: Tensor, cache: dict | None = None
    ) -> tuple[Tensor, dict]:
        """Go on from the call that returned `cache`. Without one, start from zeros."""
        if cache is None:
            batch = q.shape[0]
            zeros = q.new_zeros(batch, 2, 0, 4)
            cache = dict.fromkeys(["pk", "pv"], zeros)
        y, *present = self(q, k, v, **cache)
        return y, dict(zip(["pk", "pv"], present))
