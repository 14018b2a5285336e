"""GGUF's block formats. Each decoder takes a row of bytes per block, and gives floats."""

import torch
from torch import Tensor

from onnx_import.codegen.runtime.casting import float4_from_bits

IQ4_LEVELS = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)


def float_at(blocks: Tensor, start: int, dtype: torch.dtype = torch.float16) -> Tensor:
    """The float that each block holds from byte `start` on."""
    field = blocks[:, start : start + dtype.itemsize]
    return field.clone(memory_format=torch.contiguous_format).view(dtype).float()


def bit_fields(data: Tensor, bits: int, run: int = 1) -> Tensor:
    """From each `run` bytes, the lowest `bits` of them all, then the next, and so on."""
    runs = data.int().unflatten(1, (-1, run))
    fields = [runs >> low & 2**bits - 1 for low in range(0, 8, bits)]
    return torch.stack(fields, dim=2).flatten(1)


def scale_groups(
    scales: Tensor, codes: Tensor, minimums: Tensor | None = None
) -> Tensor:
    """Apply one scale, and subtract one minimum, for each equal share of a block."""
    values = scales[..., None] * codes.unflatten(1, (scales.shape[1], -1))
    return (values if minimums is None else values - minimums[..., None]).flatten(1)


def five_bit_codes(data: Tensor) -> Tensor:
    return bit_fields(data[:, 4:], 4, 16) + 16 * bit_fields(data[:, :4], 1)


def scale_k_groups(blocks: Tensor, codes: Tensor) -> Tensor:
    """Apply the eight 6-bit scales and minimums of a Q4_K or Q5_K block."""
    first, rest = blocks[:, 4:12], bit_fields(blocks[:, 12:16], 4, 4)
    halves = (first & 63).view(-1, 2, 4), (rest + 16 * (first >> 6)).view(-1, 2, 4)
    scales, minimums = torch.cat(halves, dim=2).unbind(1)
    scales, minimums = float_at(blocks, 0) * scales, float_at(blocks, 2) * minimums
    return scale_groups(scales, codes, minimums)


def iq4_values(data: Tensor) -> Tensor:
    return data.new_tensor(IQ4_LEVELS, dtype=torch.int8)[bit_fields(data, 4, 16)]


def decode_q4_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * (bit_fields(blocks[:, 2:], 4, 16) - 8)


def decode_q4_1(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * bit_fields(blocks[:, 4:], 4, 16) + float_at(blocks, 2)


def decode_q5_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * (five_bit_codes(blocks[:, 2:]) - 16)


def decode_q5_1(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * five_bit_codes(blocks[:, 4:]) + float_at(blocks, 2)


def decode_q8_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * blocks[:, 2:].to(torch.int8)


def decode_q8_1(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * blocks[:, 4:].to(torch.int8)


def decode_q1_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * (2 * bit_fields(blocks[:, 2:], 1) - 1)


def decode_q2_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * (bit_fields(blocks[:, 2:], 2) - 1)


def decode_q2_k(blocks: Tensor) -> Tensor:
    scales = float_at(blocks, 80) * (blocks[:, :16] & 15)
    minimums = float_at(blocks, 82) * (blocks[:, :16] >> 4)
    return scale_groups(scales, bit_fields(blocks[:, 16:80], 2, 32), minimums)


def decode_q3_k(blocks: Tensor) -> Tensor:
    codes = bit_fields(blocks[:, 32:96], 2, 32) + 4 * bit_fields(blocks[:, :32], 1, 32)
    low, high = (
        bit_fields(blocks[:, 96:104], 4, 8),
        bit_fields(blocks[:, 104:108], 2, 4),
    )
    return scale_groups(float_at(blocks, 108) * (low + 16 * high - 32), codes - 4)


def decode_q4_k(blocks: Tensor) -> Tensor:
    return scale_k_groups(blocks, bit_fields(blocks[:, 16:], 4, 32))


def decode_q5_k(blocks: Tensor) -> Tensor:
    low, high = bit_fields(blocks[:, 48:], 4, 32), bit_fields(blocks[:, 16:48], 1, 32)
    return scale_k_groups(blocks, low + 16 * high)


def decode_q6_k(blocks: Tensor) -> Tensor:
    low, high = (
        bit_fields(blocks[:, :128], 4, 64),
        bit_fields(blocks[:, 128:192], 2, 32),
    )
    scales = float_at(blocks, 208) * blocks[:, 192:208].to(torch.int8)
    return scale_groups(scales, low + 16 * high - 32)


def decode_q8_k(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0, torch.float32) * blocks[:, 4:260].to(torch.int8)


def decode_iq4_nl(blocks: Tensor) -> Tensor:
    return float_at(blocks, 0) * iq4_values(blocks[:, 2:])


def decode_iq4_xs(blocks: Tensor) -> Tensor:
    scales = bit_fields(blocks[:, 4:8], 4) + 16 * bit_fields(blocks[:, 2:4], 2) - 32
    return scale_groups(float_at(blocks, 0) * scales, iq4_values(blocks[:, 8:]))


def decode_tq1_0(blocks: Tensor) -> Tensor:
    """A byte is a fraction of 256, whose leading digits in base 3 are the codes."""
    parts = zip(blocks[:, :52].int().split([32, 16, 4], dim=1), (5, 5, 4))
    digits = [part * 3**i % 256 * 3 // 256 for part, n in parts for i in range(n)]
    return float_at(blocks, 52) * (torch.cat(digits, dim=1) - 1)


def decode_tq2_0(blocks: Tensor) -> Tensor:
    return float_at(blocks, 64) * (bit_fields(blocks[:, :64], 2, 32) - 1)


def decode_mxfp4(blocks: Tensor) -> Tensor:
    values = float4_from_bits(bit_fields(blocks[:, 1:], 4, 16))
    exponent = blocks[:, :1].int() - 127
    half = exponent // 2  # in two steps, since float32 has no 2**128
    return values * torch.exp2(half) * torch.exp2(exponent - half)


def decode_nvfp4(blocks: Tensor) -> Tensor:
    fields = blocks[:, :4]
    exponent, mantissa = (fields >> 3 & 15).float(), (fields & 7) / 8
    scales = (mantissa + (exponent > 0)) * torch.exp2(exponent.clamp(min=1) - 7)
    values = float4_from_bits(bit_fields(blocks[:, 4:], 4, 8))
    return scale_groups(scales.masked_fill(fields == 127, 0), values)
