"""Nodes that exist for PyTorch's sake. `ops/lowered.py` has their emitters."""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.packed import PackedLinear
from onnx_import.ir.nodes.recurrent import Recurrent


class ScaleShift(Node):
    """`x * scale + bias` for two trained numbers, with one new tensor at most."""

    x: Value
    scale: Value
    bias: Value
    in_place: bool  # nothing else needs `x`


class ActivationInPlace(Node):
    function: str  # of torch.nn.functional
    x: Value  # nothing else needs it
    negative_slope: float = 0.01  # of leaky_relu


class AddInPlace(Node):
    x: Value  # nothing else needs it
    other: Value


class ChannelsLast(Node):
    """The same image, with the channels of each pixel together in memory."""

    x: Value
    undo: bool = False  # or apart again


class ChannelsLastConv(Conv):
    """Over one spatial axis, for which torch has no memory format."""


class ChannelsLastConvTranspose(ConvTranspose):
    """Over one spatial axis, for which torch has no memory format."""


class LayerWeight(NamedTuple):
    """One of torch's tensors, as runs of elements of one of the node's `sources`."""

    key: str
    shape: tuple[int, ...]
    source: int
    runs: tuple[tuple[int, int], ...]


class RecurrentLayer(Recurrent):
    """What nn.RNN, nn.GRU and nn.LSTM can express."""

    sources: tuple[Value, ...]
    weights: tuple[LayerWeight, ...]
    nonlinearity: str


class HeadRows(Node):
    """Rows of the packed matrix that `head` multiplies by."""

    head: PackedLinear
    indices: Value
