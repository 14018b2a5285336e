# Nodes: STFT Window
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 40, 1]

Outputs:
    y: float32 [N, 4, 9, 2]
"""

import torch
from torch import Tensor, nn


def as_parts(spectrum: Tensor) -> Tensor:
    """Real and imaginary parts along a new last axis."""
    return torch.view_as_real(spectrum.resolve_conj())


def as_signal(x: Tensor) -> Tensor:
    """Real or complex numbers, from a last axis of one or two parts."""
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    return x[..., 0] if x.shape[-1] == 1 else torch.complex(x[..., 0], x[..., 1])


def short_time_fft(
    x: Tensor,
    length: int,
    step: int,
    window: Tensor | None = None,
    onesided: bool = True,
) -> Tensor:
    """The spectra of overlapping frames, as [batch, frame, frequency, part]."""
    frames = as_signal(x).unfold(1, length, step)
    if window is not None:
        frames = frames * window
    is_real = onesided and not frames.is_complex()
    spectra = torch.fft.rfft(frames) if is_real else torch.fft.fft(frames)
    return as_parts(spectra[..., : length // 2 + 1 if onesided else length]).to(x.dtype)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.window = nn.Buffer(torch.hann_window(16), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return short_time_fft(x, 16, 8, window=self.window)
