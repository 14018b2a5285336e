# Nodes: Binary Cast Dequantize Gather LayerNorm QuantizedWeight Reduce
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    ids: int32 [2, 3]
    kinds: int32 [2, 3]
    mask: int32 [2, 3]

Outputs:
    y: float32 [2, 3, 8]
    lengths: int32 [2]
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


class QuantizedWeight(nn.Module):
    """A tensor that is stored quantized. Calling it gives the floats."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        self.values = nn.Buffer(torch.zeros(shape, dtype=dtype))
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=torch.int32))

    def forward(self) -> Tensor:
        return dequantize(self.values, self.scale, self.zero_point)


class Quantizer(nn.Module):
    """Holds a scale and a zero point. `bits` narrows the range of `dtype`."""

    def __init__(
        self,
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
        bits: int | None = None,
    ) -> None:
        super().__init__()
        self.bits = bits
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=dtype))


class Dequantize(Quantizer):
    def forward(self, x: Tensor) -> Tensor:
        return dequantize(x, self.scale, self.zero_point)


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    lengths: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = QuantizedWeight(shape=(8,), dtype=torch.uint8)
        self.weight2 = QuantizedWeight(shape=(8,), dtype=torch.uint8)
        self.constant = nn.Buffer(torch.tensor([
            [109, 71, 168, 26, 143, 205, 254, 208], [154, 30, 225, 171, 150, 69, 118,
            236], [136, 45, 79, 213, 87, 188, 12, 171], [11, 153, 23, 144, 101, 244, 56,
            216], [97, 10, 163, 97, 31, 175, 137, 33]
        ], dtype=torch.uint8))  # fmt: skip
        self.dequantize = Dequantize(torch.uint8)
        self.dequantize2 = Dequantize(torch.uint8)
        self.constant2 = nn.Buffer(torch.tensor([
            [73, 158, 51, 165, 213, 32, 63, 242], [55, 95, 157, 186, 116, 84, 207, 10],
            [179, 145, 156, 174, 88, 235, 187, 62]
        ], dtype=torch.uint8))  # fmt: skip
        self.constant3 = nn.Buffer(torch.tensor([
            [195, 168, 136, 246, 43, 58, 34, 226], [139, 248, 121, 93, 104, 38, 95, 145]
        ], dtype=torch.uint8))  # fmt: skip
        self.dequantize3 = Dequantize(torch.uint8)

    def forward(self, ids: Tensor, kinds: Tensor, mask: Tensor) -> ModelOutput:
        x = self.dequantize(self.constant[ids]) + self.dequantize2(self.constant2)
        x = x + self.dequantize3(self.constant3[kinds])
        x = F.layer_norm(x, (8,), weight=self.weight(), bias=self.weight2())
        lengths = (mask == 1).int().sum(dim=1, dtype=torch.int32)
        return exportable(ModelOutput(x, lengths))
