"""Keep the phase of a spectrum finite."""

from __future__ import annotations

from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.reshape import Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Gather, Slice
from onnx_import.ir.nodes.splitting import Split
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


def _is_spectrum(value: Value) -> bool:
    moves = Rearrangement | Transpose | Gather | Slice | Split
    while isinstance(node := value.producer, moves):
        value = node.x
    return node is not None and node.origin.op_type in ("STFT", "DFT")


@RULES.on("Atan")
def phase_of_an_empty_bin(node: Unary, rewriter: Rewriter) -> Replacement:
    """torch's FFT gives exact zeros where onnxruntime's leaves rounding errors.

    Exporters write atan2 with a quotient, so only torch would get NaN from 0 / 0.
    """
    ratio = rewriter.private(node.x)
    if not isinstance(ratio, Binary) or ratio.op != "Div":
        return None
    if not all(map(_is_spectrum, ratio.inputs)):
        return None
    zero, one = (constant(number, node.x.dtype) for number in (0, 1))
    a, b = (rewriter.add(Binary(op="Equal", a=part, b=zero)) for part in ratio.inputs)
    is_empty = rewriter.add(Binary(op="And", a=a, b=b))
    real = rewriter.add(Where(condition=is_empty, a=one, b=ratio.b))
    return node.replace(x=rewriter.add(ratio.replace(b=real)))
