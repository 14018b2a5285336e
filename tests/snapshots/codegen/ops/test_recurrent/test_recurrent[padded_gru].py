# Nodes: RecurrentLayer Reshape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [4, 3, 3]
    lengths: int32 [3]

Outputs:
    y: float32 [4, 2, 3, 2]
    h: float32 [2, 3, 2]
"""

from typing import Any

from torch import Tensor, nn


def run_padded(
    layer: nn.RNNBase, x: Tensor, lengths: Tensor, initial: Any = None
) -> tuple[Tensor, Any]:
    """Run a recurrent layer up to each sequence's length. The rest is zeros."""
    batch_first = layer.batch_first
    packed = nn.utils.rnn.pack_padded_sequence(
        x, lengths.clamp(min=1).cpu(), batch_first, enforce_sorted=False
    )
    packed, state = layer(packed, initial)
    steps, _ = nn.utils.rnn.pad_packed_sequence(
        packed, batch_first, total_length=x.shape[int(batch_first)]
    )
    empty = (lengths == 0)[:, None]
    steps = steps.masked_fill(empty[:, None] if batch_first else empty, 0)
    if isinstance(state, tuple):
        return steps, tuple(part.masked_fill(empty, 0) for part in state)
    return steps, state.masked_fill(empty, 0)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(3, 2, bidirectional=True)

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x, h = run_padded(self.gru, x, lengths)
        return x.reshape(4, 3, 2, 2).transpose(1, 2), h
