"""Products of few rows with 4-bit weights, which are never unpacked.

torch's own 4-bit product is fast only in bfloat16. FBGEMM's weighted sum of the rows of
a 4-bit table is as fast, and computes in float32.
"""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from onnx_import.codegen.runtime.kernels import (
    cpu_operator,
    empty_product,
    is_cpu_inference,
    packed_copy,
)
from onnx_import.codegen.runtime.packed_layers import Int4Linear, PackedLinear

SUM_ROWS = getattr(torch.ops.quantized, "embedding_bag_4bit_rowwise_offsets", None)
HAS_SUM_ROWS = SUM_ROWS and "fbgemm" in torch.backends.quantized.supported_engines


def pack_int4(packed: Tensor, scale: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Tables with a row for each input: its codes, a factor of 1 and an offset of -8."""
    end = scale.new_tensor([[1, -8]] * 2 * packed.shape[1]).half().view(torch.uint8)
    tables = []
    for part in packed.split(2048):
        codes = torch.cat([part & 15, part >> 4], 1)
        tables.append(torch.cat([(codes[::2] | codes[1::2] << 4).T, end], 1))
    return list(zip(tables, [s[..., 0].T.contiguous() for s in scale.split(2048)]))


@functools.cache
def blocks_of_rows(count: int, size: int, blocks: int) -> tuple[Tensor, Tensor]:
    """The rows to sum for `count` inputs, and where each block of them starts."""
    rows = torch.arange(count, dtype=torch.int32, device="cpu")
    return rows % size, rows[:: size // blocks].contiguous()


@functools.partial(cpu_operator, empty_product)
def int4_linear(x: Tensor, packed: Tensor, scale: Tensor) -> Tensor:
    """Sum the rows of each block, weighted by `x`, and then the scaled blocks."""
    rows = blocks_of_rows(x.numel(), x.shape[-1], scale.shape[1])
    weights, parts = x.contiguous().view(-1), []
    for table, scales in packed_copy(pack_int4, packed, scale):
        sums = SUM_ROWS(table, *rows, per_sample_weights=weights)  # type: ignore[misc]
        parts.append(sums.view(x.shape[:-1] + scales.shape).mul_(scales).sum(-2))
    return torch.cat(parts, -1) if parts[1:] else parts[0]


def suits_int4_kernel(x: Tensor, packed: Tensor) -> bool:
    """For more than a few rows it is faster to unpack the weights."""
    if HAS_SUM_ROWS and is_cpu_inference(x) and x.shape[-1] == 2 * packed.shape[1]:
        return 0 < x.numel() <= 6 * x.shape[-1]
    return False


class FastInt4Linear(Int4Linear):
    def forward(self, x: Tensor) -> Tensor:
        if suits_int4_kernel(x, self.packed):
            return int4_linear(x, self.packed, self.scale)
        return super().forward(x)


class FastPackedLinear(PackedLinear):
    """For 4 bits in whole blocks."""

    def forward(self, x: Tensor) -> Tensor:
        if not suits_int4_kernel(x, self.packed):
            return super().forward(x)
        y = int4_linear(x, self.packed, self.scale)
        if self.zero_point is not None:  # the kernel takes 8 for each
            offsets = ((self.zero_point.float() - 8) * self.scale)[..., 0]
            y = y - F.linear(x.unflatten(-1, (-1, self.block_size)).sum(-1), offsets)
        return y if self.bias is None else y + self.bias
