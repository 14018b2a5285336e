"""One step of a recurrent network, which exporters write as its formula."""

from __future__ import annotations

from onnx_import.ir.core.graph import Node, Value


class Cell(Node):
    """`x` and the states are matrices with a row for each sample."""

    x: Value
    h: Value
    weight_ih: Value
    weight_hh: Value
    bias_ih: Value | None
    bias_hh: Value | None
    transposed: bool  # the weights are [out, in]
    gates: str  # a letter for each, in the order in which the weights hold them


class GRUCell(Cell):
    """Its gates are r (reset), z (update) and n (new). r applies after `weight_hh`."""


class LSTMCell(Cell):
    """Its gates are i (input), f (forget), g (cell) and o (output). It gives h and c."""

    c: Value
