# Nodes: AttentionMask Binary Cast DotProductAttention Gather Reshape Rotary Split Transpose Unsqueeze WriteCache
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    qkv: float32 [1, 2, 64]
    pk: float32 [1, 1, 3, 16]
    pv: float32 [1, 1, 3, 16]
    last: int32 [1]
    total: int32 []

Outputs:
    y: float32 [1, 2, 32]
    new_k: float32 [1, 1, ?, 16]
    new_v: float32 [1, 1, ?, 16]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def rotate_pairs(
    x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False
) -> Tensor:
    """Rotary position embedding. Features beyond the pairs pass through."""
    pairs = cos.shape[-1]
    turning, rest = x[..., : 2 * pairs], x[..., 2 * pairs :]
    if interleaved:
        a, b = turning[..., 0::2], turning[..., 1::2]
        turned = torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1)
        return torch.cat([turned.flatten(-2), rest], dim=-1)
    a, b = turning.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], dim=-1)


def write_cache(past: Tensor, new: Tensor, start: Tensor, total: int) -> Tensor:
    """Put `new` after the first `start` rows of each cache, grown to `total` rows."""
    cache = F.pad(past, (0, 0, 0, max(total - past.shape[2], 0)))
    start = start[:, None, None, None]
    rows = torch.arange(cache.shape[2], device=cache.device)[:, None]
    index = start + rows[: new.shape[2]]
    return cache.where(rows < start, 0).scatter(2, index.expand_as(new), new)


def visible_keys(
    query: Tensor,
    key: Tensor,
    mask: Tensor | None = None,
    offset: int | Tensor = 0,
    lengths: Tensor | None = None,
    left: int | None = None,
    right: int | None = None,
) -> Tensor:
    """An attention mask for queries whose positions start at `offset`.

    Each sees `left` keys back and `right` keys ahead, and none past `lengths`
    or past the end of `mask`.
    """
    keys = torch.arange(key.shape[2], device=key.device)
    start = offset[:, None, None, None] if isinstance(offset, Tensor) else offset
    distance = keys - (start + torch.arange(query.shape[2], device=key.device)[:, None])
    visible = torch.ones_like(distance, dtype=torch.bool)
    if left is not None:
        visible = visible & (distance >= -left)
    if right is not None:
        visible = visible & (distance <= right)
    if lengths is not None:
        visible = visible & (keys < lengths[:, None, None, None])
    if mask is None:
        return visible
    hidden = False if mask.dtype == torch.bool else float("-inf")
    mask = F.pad(mask, (0, key.shape[2] - mask.shape[-1]), value=hidden)
    return mask.where(visible, hidden)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.indices = nn.Buffer(torch.tensor([0, 1]))
        self.constant = nn.Buffer(torch.tensor([
            [0.34558418, 0.82161814, 0.33043706, -1.3031572, 0.9053559, 0.44637457,
            -0.5369532, 0.5811181], [0.3645724, 0.2941325, 0.028422242, 0.546713,
            -0.73645407, -0.16290995, -0.48211932, 0.5988462], [0.039722107,
            -0.29245675, -0.78190845, -0.25719225, 0.008142181, -0.2756029, 1.2940638,
            1.0067244], [-2.7111626, -1.8890133, -0.1747721, -0.4221904, 0.213643,
            0.21732193, 2.1178389, -1.1120207], [-0.37760502, 2.0427716, 0.646703,
            0.66306335, -0.5140064, -1.6480752, 0.16746475, 0.10901409], [-1.227352,
            -0.68322664, -0.07204368, -0.9447516, -0.09826997, 0.09548303, 0.035586238,
            -0.5062917], [0.5937481, 0.8911669, 0.32084832, -0.8182302, 0.73165226,
            -0.50144005, 0.87916064, -1.0717874], [0.9144672, -0.020063454, -1.2487489,
            -0.31389946, 0.05410228, 0.27279133, -0.9821881, -1.107373], [0.19958453,
            -0.4667496, 0.23550561, 0.7595195, -1.6487874, 0.25438812, 1.2246469,
            -0.29752684], [-0.81081456, 0.7522438, 0.25344652, 0.8958831, -0.3452157,
            -1.4818183, -0.110010765, -0.44582814], [0.7753238, 0.19363284, -1.6308492,
            -1.1951631, 0.88378906, 0.67976505, -0.64024335, -0.0010487966],
            [0.44557357, 0.46840432, 0.8762422, 0.25648564, -0.09482834, -0.25884807,
            1.0557429, -2.2508543]
        ]))  # fmt: skip
        self.constant2 = nn.Buffer(torch.tensor([
            [-0.13865532, 0.033000104, -1.425349, 0.33281362, -0.651281, 0.8624448,
            -0.12559208, 0.6691532], [1.2188436, 0.3829296, -0.87572116, -1.5143186,
            1.7533841, -0.11129219, -0.68856496, 0.14425708], [-0.19141133, 0.8521423,
            0.033928182, 0.013749584, -0.7145797, 0.4695681, -1.0338668, 0.66588944],
            [1.5239375, -1.524686, -2.4662292, 0.61687875, 2.5478978, -1.0009248,
            -1.2506957, 0.58896893], [-0.8407216, -0.5060255, -0.34811747, 0.5320021,
            -0.40530238, 0.27788284, -0.17653325, -0.84467113], [-0.31982625,
            -0.95039964, 0.006514986, -1.1238662, -1.0928943, 1.4569619, -0.05318422,
            -0.053902026], [0.5115364, -0.420857, -0.22853537, 0.42514873, 0.28241584,
            -1.1592968, 0.8333426, -0.59043497], [-1.0560789, -0.9004751, -0.39054534,
            1.6273003, -1.1755359, 0.16007589, -2.1378243, -0.0015669331], [0.8995664,
            -0.23666333, -0.6293549, 0.23151107, 0.70015174, 0.66365755, 1.9724739,
            0.20916747], [-0.5924101, -0.12597919, -0.072498545, 0.10873739,
            -0.030027812, 0.17396595, -1.67085, 0.82962894], [-0.5747393, -1.1731586,
            0.63775116, 1.317326, 0.49302816, 0.1611593, -0.9322203, 2.8715672],
            [0.8802586, -1.1392946, -0.77963793, 0.08697925, -1.5547311, 0.1686304,
            -0.45907155, 1.2262706]
        ]))  # fmt: skip

    def forward(
        self, qkv: Tensor, pk: Tensor, pv: Tensor, last: Tensor, total: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        x, y, z = qkv.split((32, 16, 16), dim=-1)
        x2 = last.long() + 1
        start = (x2 - 2).clamp(min=0)
        x3 = start.reshape(-1, 1) + self.indices
        cos = self.constant[x3].unsqueeze(-3)
        sin = self.constant2[x3].unsqueeze(-3)
        query = rotate_pairs(x.reshape(1, 2, 2, 16).transpose(1, 2), cos, sin)
        x = rotate_pairs(y.unsqueeze(2).transpose(1, 2), cos, sin)
        value = write_cache(pv, z.unsqueeze(2).transpose(1, 2), start, int(total))
        key = write_cache(pk, x, start, int(total))
        mask = visible_keys(query, key, offset=start, lengths=x2, right=0)
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        return x.transpose(1, 2).reshape(1, 2, 32), key, value
