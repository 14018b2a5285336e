"""Reads 8x8 handwritten digits. `network` is generated when the wheel is built."""

import torch

from digit_reader.network import DigitNet


def read_digits(images: torch.Tensor) -> list[int]:
    """`images` is [batch, 8, 8], from 0 for paper to 1 for ink."""
    with torch.no_grad():
        return DigitNet.from_pretrained()(images[:, None]).argmax(1).tolist()
