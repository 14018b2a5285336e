"""torch's own 4-bit product, for files whose `accuracy_level` allows its rounding."""

from weakref import WeakKeyDictionary

import torch
import torch.nn.functional as F
from torch import Tensor

from onnx_import.codegen.runtime.packed_layers import Int4Linear


class RoundingInt4Linear(Int4Linear):
    """In inference mode on a CPU it computes in bfloat16, as the file allows."""

    copies: WeakKeyDictionary = WeakKeyDictionary()  # of weights, in the kernel's order

    def forward(self, x: Tensor) -> Tensor:
        packed, scale, traced = self.packed, self.scale, torch.compiler.is_compiling()
        if traced and x.shape[-2:-1] == (1,):  # exact, and compiled into one loop
            codes = packed.unflatten(1, (scale.shape[1] // 2, -1)).int()
            a, b = x.unflatten(-1, (1, 2, *codes.shape[1:])).unbind(-3)
            low, high, (s, t) = (codes & 15) - 8, (codes >> 4) - 8, scale.chunk(2, 1)
            return (low * s * a + high * t * b).sum((-2, -1))
        may_round = not traced and torch.is_inference_mode_enabled() and x.is_cpu
        if not may_round or x.dtype == torch.float64 or packed.is_inference():
            return super().forward(x)
        key = [(w.untyped_storage(), w.data_ptr(), w._version) for w in (packed, scale)]
        if (copy := self.copies.get(self, [None]))[0] != key:
            parts = (torch.cat([p & 15, p >> 4], 1).int() for p in packed.split(2048))
            parts = (torch._convert_weight_to_int4pack_for_cpu(p, 1) for p in parts)
            scales = F.pad(scale, (0, 1)).transpose(0, 1).bfloat16().contiguous()
            block_size = 2 * packed.shape[1] // len(scales)
            copy = self.copies[self] = key, torch.cat([*parts]), block_size, scales
        rows = x.reshape(-1, x.shape[-1]).bfloat16().contiguous()
        y = torch._weight_int4pack_mm_for_cpu(rows, *copy[1:])
        return y.type_as(x).view(*x.shape[:-1], packed.shape[0])
