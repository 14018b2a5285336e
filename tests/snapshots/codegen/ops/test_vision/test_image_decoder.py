# Nodes: ImageDecoder
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    data: uint8 [N]

Outputs:
    y: uint8 [?, ?, 3]
"""

import io

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn


def decode_image(stream: Tensor, mode: str) -> Tensor:
    """The pixels as [height, width, channels]; empty if the bytes are no valid image."""
    formats = ("BMP", "JPEG", "JPEG2000", "TIFF", "PNG", "WEBP", "PPM")
    try:
        image = Image.open(io.BytesIO(stream.cpu().numpy().tobytes()), formats=formats)
        pixels = np.atleast_3d(np.array(image.convert(mode)))
    except (OSError, SyntaxError, ValueError):  # how Pillow reports a damaged file
        return stream.new_empty(0, 0, Image.getmodebands(mode))
    return torch.from_numpy(pixels).to(stream.device)


class Model(nn.Module):
    def forward(self, data: Tensor) -> Tensor:
        return decode_image(data, "RGB").flip(2)
