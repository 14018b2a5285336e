# Nodes: Binary Conv Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 1, T]

Outputs:
    y: float32 [N, 2, ?]
"""

from torch import Tensor, nn


def frozen(layer: nn.Module, *names: str) -> nn.Module:
    """The layer with these parameters, or all of them, as buffers that never train."""
    for name in names or dict(layer.named_parameters(recurse=False)):
        tensor = getattr(layer, name).detach()
        delattr(layer, name)
        layer.register_buffer(name, tensor)
    return layer


class Spectrogram(nn.Module):
    """[batch, 1, *] -> [batch, 33, *]"""

    def __init__(self) -> None:
        super().__init__()
        self.stft1 = frozen(nn.Conv1d(1, 33, kernel_size=64, stride=16, bias=False))
        self.stft2 = frozen(nn.Conv1d(1, 33, kernel_size=64, stride=16, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        stft1 = self.stft1(x)
        x = self.stft2(x)
        return stft1 * stft1 + x * x


class Model(nn.Module):
    """[batch, 1, *] -> [batch, 2, *]"""

    def __init__(self) -> None:
        super().__init__()
        self.block = Spectrogram()
        self.head = nn.Conv1d(33, 2, kernel_size=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.block(x).sqrt())
