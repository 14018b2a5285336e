# Nodes: Cast If Shape Stub
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]
    c: bool []

Outputs:
    ids: int64 of unknown rank
    y: float64 of unknown rank
    n: int64 [rank]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def mix(
    x0: Tensor,
    x1: Tensor | None = None,
    *,
    alpha: float,
    sizes: tuple | None = None,
    lambda_: str | None = None,
    table: Tensor | None = None,
) -> Tensor:
    # TODO: write this operator. It must return:
    # - float32 (an assumption: the file gives no type)
    raise NotImplementedError("Mix (domain my, opset 1)")


def custom_hardmax(x0: Tensor, x1: None, x2: Tensor) -> tuple[Tensor, Tensor]:
    # TODO: write this operator. It must return:
    # - float32 (an assumption: the file gives no type)
    # - int64
    raise NotImplementedError("Hardmax (domain my, opset 1)")


def widen(x: Tensor) -> Tensor:
    # TODO: write this operator. It must return:
    # - float64
    raise NotImplementedError("Widen (domain my, opset 1)")


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    ids: Tensor
    y: Tensor
    n: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.tensor([1.0, 2.0]))

    def forward(self, x: Tensor, c: Tensor) -> ModelOutput:
        y = mix(x, alpha=0.1, sizes=(1, 2), lambda_="it's")
        y = mix(y, x, alpha=2.0, table=self.constant)
        y, ids = custom_hardmax(y, None, x)
        y = widen(y) if c else x.double()
        x = torch.tensor(ids.shape, dtype=torch.int64, device=x.device)
        return exportable(ModelOutput(ids, y, x))
