"""Fourier transforms of tensors whose last axis holds complex parts, and their tables."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor


def as_signal(x: Tensor) -> Tensor:
    """Real or complex numbers, from a last axis of one or two parts."""
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    return x[..., 0] if x.shape[-1] == 1 else torch.complex(x[..., 0], x[..., 1])


def as_parts(spectrum: Tensor) -> Tensor:
    """Real and imaginary parts along a new last axis."""
    return torch.view_as_real(spectrum.resolve_conj())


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


def cosine_window(
    size: int,
    weights: Sequence[float],
    periodic: bool = True,
    dtype: torch.dtype | None = None,
    device: torch.device | None = None,
) -> Tensor:
    """The sum of `weights[k] * cos(k * t)` over one turn of `t`."""
    steps = torch.arange(size, dtype=dtype or torch.float32, device=device)
    angles = 2 * math.pi * steps / (size if periodic else size - 1)
    return torch.stack([w * (k * angles).cos() for k, w in enumerate(weights)]).sum(0)


def mel_weights(
    bands: int,
    dft_length: int,
    sample_rate: int,
    low_hertz: float,
    high_hertz: float,
    dtype: torch.dtype | None = None,
    device: torch.device | None = None,
) -> Tensor:
    """Triangular filters, one a column, whose corners are evenly spaced in mels."""
    ratio = (700 + high_hertz) / (700 + low_hertz)
    hertz = [
        low_hertz + (700 + low_hertz) * (ratio ** (i / (bands + 2)) - 1)
        for i in range(bands + 2)
    ]
    corners = [(dft_length + 1) * edge // sample_rate for edge in hertz]
    edges = torch.tensor(corners, dtype=dtype, device=device)
    left, peak, right = edges[:-2], edges[1:-1], edges[2:]
    bins = torch.arange(dft_length // 2 + 1, device=device)[:, None]
    rising = 1 - (peak - bins) / (peak - left).clamp(min=1)
    falling = 1 - (bins - peak) / (right - peak).clamp(min=1)
    return torch.minimum(rising, falling).clamp(min=0)
