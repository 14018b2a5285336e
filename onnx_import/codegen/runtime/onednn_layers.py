"""Packed layers for inputs of many rows, which multiply their unpacked weight in oneDNN.

From 64 rows on, it is as fast as MKL at its best. Each new shape costs it a millisecond.
Inductor's own version of the kernel takes only constant weights, so it is wrapped.
"""

import functools

import torch
from torch import Tensor

from onnx_import.codegen.runtime.kernels import (
    cpu_operator,
    empty_product,
    is_cpu_inference,
)
from onnx_import.codegen.runtime.packed_layers import Int4Linear, PackedLinear

PREFERS_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def suits_onednn(x: Tensor) -> bool:
    """F.linear calls MKL, which leaves AVX-512 unused on AMD's CPUs."""
    return PREFERS_ONEDNN and is_cpu_inference(x) and x.numel() >= 64 * x.shape[-1]


@functools.partial(cpu_operator, empty_product)
def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class OneDNNInt4Linear(Int4Linear):
    def forward(self, x: Tensor) -> Tensor:
        if suits_onednn(x):
            return onednn_linear(x, self.dequantize(), None)
        return super().forward(x)


class OneDNNPackedLinear(PackedLinear):
    def forward(self, x: Tensor) -> Tensor:
        if suits_onednn(x):
            return onednn_linear(x, self.dequantize(), self.bias)
        return super().forward(x)
