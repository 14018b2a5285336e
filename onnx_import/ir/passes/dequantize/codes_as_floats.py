"""Quantized activations as floats.

Fixed ranges stay, as FakeQuantize: a quantizer drops a ReLU or a Clip that its range
makes needless, and the tuned model will meet the same ranges in the file.
"""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.quantization import Scaled
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.integer import IntegerMatMul
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.pooling import MaxPool
from onnx_import.ir.nodes.quantize import (
    Affine,
    Dequantize,
    DynamicQuantize,
    FakeQuantize,
    Quantize,
)
from onnx_import.ir.nodes.recurrent import RecurrentLoop
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.resize import Resize
from onnx_import.ir.nodes.shared.stored import (
    are_constant,
    are_equal_constants,
    data_of,
    is_single,
)
from onnx_import.ir.nodes.slicing import Concat, Cut, Gather, Slice
from onnx_import.ir.nodes.splitting import Split, Tile
from onnx_import.ir.passes.cleanup.layout import sliced
from onnx_import.ir.passes.dequantize.layers_as_floats import float_constant
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

# These give the same whether their `x` is dequantized before or after them.
_MOVES = Rearrangement | Transpose | Expand | Slice | Gather | Tile | MaxPool | Resize
RULES = Rules()
MAX_MOVES = 16


@RULES.on(Dequantize)
def dequantized_early(node: Dequantize, rewriter: Rewriter) -> Value | None:
    return _Search(node, rewriter).floats_of(node.x, MAX_MOVES)


@RULES.on(Cast)
def cast_codes(node: Cast, rewriter: Rewriter) -> Replacement:
    if node.to is not DType.FLOAT32 or not node.x.dtype.is_integer:
        return None
    return _in_floats(node.x, rewriter)


@RULES.on(RecurrentLoop)
def unrounded_states(node: RecurrentLoop, rewriter: Rewriter) -> Replacement:
    is_rounding = node.origin.op_type == "DynamicQuantizeLSTM"
    if is_rounding and type(node) is not RecurrentLoop:
        return RecurrentLoop(**node.fields())
    return None


def _steps(codes: Value, zero_point: Value | None) -> Dequantize:
    return Dequantize(x=codes, scale=constant(1, DType.FLOAT32), zero_point=zero_point)


def _in_floats(integers: Value, rewriter: Rewriter) -> Value | None:
    """Sums of codes, as in a pooling or in a product of a query and a key."""
    add, node = rewriter.add, rewriter.private(integers)
    result = TensorType(DType.FLOAT32, integers.shape)
    match node:
        case Cast(to=DType.INT32):
            return _in_floats(node.x, rewriter)
        case Reduce(op="Sum"):
            x = _in_floats(node.x, rewriter)
            return x and add(node.replace(x=x), result)
        case Binary(op="Add" | "Sub") if node.b.producer is None:
            a = _in_floats(node.a, rewriter)
            return a and add(node.replace(a=a, b=add(Cast(x=node.b, to=a.dtype))))
        case IntegerMatMul(transposed=False):
            b = add(_steps(node.weight, node.weight_zero_point))
            return add(MatMul(a=add(_steps(node.x, node.zero_point)), b=b))
        case IntegerMatMul(weight_zero_point=zeros) if zeros is None or is_single(
            zeros
        ):
            x, weight = (
                add(_steps(node.x, node.zero_point)),
                add(_steps(node.weight, zeros)),
            )
            return add(Linear(x=x, weight=weight, transposed=True))
    if integers.data or integers.dtype.bits > 16:
        return None
    return dequantized_early(_steps(integers, None), rewriter)


class _Search:
    """Looks back from a Dequantize for the floats that its operand was made from."""

    def __init__(self, node: Dequantize, rewriter: Rewriter) -> None:
        self._node, self._rewriter = node, rewriter
        self._is_whole = all(
            v is None or is_single(v) for v in (node.scale, node.zero_point)
        )
        self._is_fixed = are_constant(node.scale, node.zero_point)

    def floats_of(self, codes: Value, depth: int) -> Value | None:
        node, source = self._node, self._rewriter.producer(codes)
        if codes.data and self._is_fixed:
            zero_point = data_of(node.zero_point) if node.zero_point else 0
            step = Scaled(data_of(node.scale), zero_point, codes.dtype.bits)
            return float_constant(self._rewriter, codes, codes.data.then(step))
        if isinstance(source, DynamicQuantize) and node.zero_point is source.outputs[2]:
            return self._rescaled(source.x, source.outputs[1])
        if type(source) is Quantize and self._is_fixed:
            return self._rounded(source)
        if source is None or not (depth and self._is_whole and self._is_fixed):
            return None
        if isinstance(source, Concat):
            parts = [self.floats_of(part, depth - 1) for part in source.parts]
            return (
                self._add(source.replace(parts=tuple(parts)), source, codes)
                if all(parts)
                else None
            )
        moved = self._movement(source, codes)
        x = moved and self.floats_of(moved.inputs[0], depth - 1)
        return self._add(moved.replace(x=x), source, codes) if moved and x else None

    def _movement(self, source: Node, codes: Value) -> Node | None:
        """The node that does to floats what `source` does to give `codes`."""
        if isinstance(source, Split):
            index, axis = source.outputs.index(codes), source.x.axis(source.axis)
            start = sum(part.dim(axis) for part in source.outputs[:index])
            stop = start + codes.dim(axis)
            return (
                sliced(source.x, [Cut(axis, start, stop, 1)])
                if isinstance(stop, int)
                else None
            )
        if isinstance(source, Pad) and (
            source.fill is None or source.fill.scalar is not None
        ):
            scale, fill = self._node.scale, source.fill.scalar if source.fill else 0
            steps = fill - _zero(self._node)
            return source.replace(fill=constant(steps * scale.scalar, scale.dtype))
        return (
            source if isinstance(source, _MOVES) and len(source.outputs) == 1 else None
        )

    def _rounded(self, source: Quantize) -> Value | None:
        node = self._node
        if (
            not are_constant(source.scale, source.zero_point)
            or source.x.dtype is not node.scale.dtype
        ):
            return None
        is_whole = self._is_whole and is_single(source.scale)
        is_alike = are_equal_constants(
            source.scale, node.scale
        ) and are_equal_constants(source.zero_point, node.zero_point)
        if not (is_alike or is_whole):
            return None
        fake = self._rewriter.seen.get(source)
        if fake is None or not self._rewriter.producer(fake):
            fake = self._add(FakeQuantize(**source.fields()), source, source.output)
            self._rewriter.seen[source] = fake
        if is_alike:
            return fake
        result = self._rescaled(fake, source.scale)
        if shift := (_zero(source) - _zero(node)) * node.scale.scalar:
            result = self._rewriter.add(
                Binary(op="Add", a=result, b=constant(shift, fake.dtype))
            )
        return result

    def _rescaled(self, x: Value, old_scale: Value) -> Value:
        scale, add = self._node.scale, self._rewriter.add
        if are_equal_constants(scale, old_scale) or scale is old_scale:
            return x
        steps = add(Binary(op="Div", a=x, b=old_scale))
        return steps if scale.scalar == 1 else add(Binary(op="Mul", a=steps, b=scale))

    def _add(self, node: Node, source: Node, codes: Value) -> Value:
        """In the module of the node that it stands for."""
        rewriter, own = self._rewriter, self._rewriter.origin
        rewriter.origin = source.origin
        result = rewriter.add(node, TensorType(self._node.scale.dtype, codes.shape))
        rewriter.origin = own
        return result


def _zero(node: Affine) -> int:
    return int(node.zero_point.scalar) if node.zero_point else 0
