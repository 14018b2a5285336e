"""torch's own 4-bit product, for files whose `accuracy_level` allows its rounding.

The layer is no subclass of Int4Linear, so that a decoder's file holds one class for it.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

from onnx_import.codegen.runtime.packed_layers import unpack_int4


def rounding_linear(x: Tensor, packed: Tensor, scale: Tensor) -> Tensor:
    """In inference mode on a CPU it computes in bfloat16, as the file allows."""
    rounds = not torch.compiler.is_compiling() and torch.is_inference_mode_enabled()
    if not (rounds and x.is_cpu) or x.dtype == torch.float64 or packed.is_inference():
        pairs = zip(packed.split(2048), scale.split(2048))
        return torch.cat([F.linear(x, unpack_int4(*p).type_as(x)) for p in pairs], -1)
    key = [(w.untyped_storage(), w.data_ptr(), w._version) for w in (packed, scale)]
    if (copy := RoundingInt4Linear.copies.get(packed, [None]))[0] != key:
        parts = (torch.cat([p & 15, p >> 4], 1).int() for p in packed.split(2048))
        parts = (torch._convert_weight_to_int4pack_for_cpu(p, 1) for p in parts)
        scales = F.pad(scale, (0, 1)).transpose(0, 1).bfloat16().contiguous()
        copy = key, torch.cat([*parts]), 2 * packed.shape[1] // len(scales), scales
        RoundingInt4Linear.copies[packed] = copy
    rows = x.reshape(-1, x.shape[-1]).bfloat16().contiguous()
    y = torch._weight_int4pack_mm_for_cpu(rows, *copy[1:])
    return y.type_as(x).view(*x.shape[:-1], packed.shape[0])


class RoundingInt4Linear(nn.Module):
    """Two weights in each byte, with a scale for each block of a row."""

    copies = WeakIdKeyDictionary()  # of weights, in the kernel's order
    key = f"model::int4_{id(copies)}"  # torch.compile calls this operator as it is
    op = torch.library.custom_op(key, rounding_linear, mutates_args=())
    op.register_fake(lambda x, packed, _: x.new_empty(*x.shape[:-1], len(packed)))

    def __init__(self, in_features: int, out_features: int, block_size: int) -> None:
        super().__init__()
        width, blocks = in_features // 2, in_features // block_size
        self.packed = nn.Buffer(torch.zeros(out_features, width, dtype=torch.uint8))
        self.scale = nn.Buffer(torch.ones(out_features, blocks, 1))

    def dequantize(self, rows: Tensor | slice = slice(None)) -> Tensor:
        return unpack_int4(self.packed[rows], self.scale[rows])

    def forward(self, x: Tensor) -> Tensor:
        compiled = torch.compiler.is_compiling() and not torch.compiler.is_exporting()
        opaque = compiled and x.is_cpu and not torch.is_grad_enabled()
        return (self.op if opaque else rounding_linear)(x, self.packed, self.scale)
