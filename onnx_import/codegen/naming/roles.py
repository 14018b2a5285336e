"""What a node is to someone who reads a network: a convolution, a norm, a sum."""

from __future__ import annotations

import enum

from onnx_import.codegen.lower.nodes import (
    ActivationInPlace,
    AddInPlace,
    ChannelsLast,
    ScaleShift,
)
from onnx_import.codegen.python.statements import Statement
from onnx_import.ir.analysis.tables import is_fourier_basis
from onnx_import.ir.core.graph import Node
from onnx_import.ir.nodes import fused, pooling, reshape
from onnx_import.ir.nodes.activations import Activation, HardSigmoid
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.attention import ExplicitAttention
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.control import Control
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.integer import IntegerConv, IntegerMatMul, QuantizedLayer
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.norm import Normalization
from onnx_import.ir.nodes.packed import PackedLinear
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.quantize import Affine
from onnx_import.ir.nodes.random import Dropout
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.resize import Resize
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.softmax import Softmax
from onnx_import.ir.nodes.splitting import Split
from onnx_import.ir.nodes.unary import Unary


class Step(enum.Enum):
    CONV = enum.auto()
    POINTWISE = enum.auto()
    DEPTHWISE = enum.auto()
    DECONV = enum.auto()
    LINEAR = enum.auto()
    NORM = enum.auto()
    ACTIVATION = enum.auto()
    AFFINE = enum.auto()  # a constant is added or multiplied
    ATTENTION = enum.auto()
    SOFTMAX = enum.auto()
    PRODUCT = enum.auto()  # of two computed matrices
    POOL = enum.auto()
    MEAN = enum.auto()
    RESIZE = enum.auto()
    PAD = enum.auto()
    SUM = enum.auto()
    MULTIPLY = enum.auto()
    CONCAT = enum.auto()
    SPLIT = enum.auto()
    LAYOUT = enum.auto()  # the same numbers, in another shape or type
    CONTROL = enum.auto()
    INPUT = enum.auto()
    OUTPUT = enum.auto()
    OTHER = enum.auto()


CONVOLUTIONS = frozenset({Step.CONV, Step.POINTWISE, Step.DEPTHWISE, Step.DECONV})

_ACTIVATIONS = ("Relu", "Sigmoid", "Tanh", "HardSwish", "Mish", "Softplus", "Softsign")
_BY_TYPE: dict[Step, tuple[type[Node], ...]] = {
    Step.DECONV: (ConvTranspose,),
    Step.LINEAR: (Linear, PackedLinear, IntegerMatMul),
    Step.NORM: (Normalization,),
    Step.ACTIVATION: (Activation, ActivationInPlace),
    Step.AFFINE: (ScaleShift, Affine, fused.WithNumber),
    Step.ATTENTION: (fused.DotProductAttention, ExplicitAttention),
    Step.SOFTMAX: (Softmax,),
    Step.POOL: (pooling.Pool,),
    Step.MEAN: (pooling.GlobalAveragePool,),
    Step.RESIZE: (Resize,),
    Step.PAD: (Pad,),
    Step.SUM: (AddInPlace,),
    Step.CONCAT: (Concat, fused.Stack),
    Step.SPLIT: (Split,),
    Step.LAYOUT: (
        *(reshape.Rearrangement, reshape.Transpose, reshape.Expand, fused.Roll),
        *(Slice, Cast, ChannelsLast, Dropout),
    ),
    Step.CONTROL: (Control,),
}


def step_of(node: Node | None) -> Step:
    if isinstance(node, QuantizedLayer):
        return step_of(node.form)
    if isinstance(node, Conv | IntegerConv):
        if node.groups > 1 and node.weight.dim(1) == 1:
            return Step.DEPTHWISE
        return Step.POINTWISE if set(node.window.kernel) == {1} else Step.CONV
    if isinstance(node, Binary) and node.op in ("Add", "Sub", "Mul", "Div"):
        if _reads_constant(node):
            return Step.AFFINE
        return {"Add": Step.SUM, "Mul": Step.MULTIPLY}.get(node.op, Step.OTHER)
    if isinstance(node, MatMul):
        return _product(node)
    if isinstance(node, Unary) and node.op in _ACTIVATIONS:
        return Step.ACTIVATION
    if isinstance(node, Reduce) and node.op == "Mean":
        return Step.MEAN
    if isinstance(node, Gather) and node.indices.scalar is not None:
        return Step.LAYOUT
    for step, types in _BY_TYPE.items():
        if isinstance(node, types):
            return step
    # Its class is loaded only for models that have it.
    return _product(node) if node and node.origin.op_type == "Einsum" else Step.OTHER


def _product(node: Node) -> Step:
    return Step.LINEAR if _reads_constant(node) else Step.PRODUCT


def _reads_constant(node: Node) -> bool:
    return any(value.data is not None for value in node.inputs)


def is_strided(node: Node | None) -> bool:
    """Whether it lowers the resolution."""
    if isinstance(node, QuantizedLayer):
        return is_strided(node.form)
    is_windowed = isinstance(node, Conv | IntegerConv | pooling.Pool)
    return is_windowed and max(node.window.strides) > 1  # type: ignore[union-attr]


def is_stft(node: Node | None) -> bool:
    """Whether it is a convolution that computes a short-time Fourier transform."""
    data = node.weight.data if isinstance(node, Conv) else None
    return data is not None and is_fourier_basis(data)


def is_bounded(node: Node | None) -> bool:
    is_unary = isinstance(node, Unary) and node.op in ("Sigmoid", "Tanh")
    return is_unary or isinstance(node, HardSigmoid)


def is_activation(statement: Statement) -> bool:
    return step_of(statement.node) is Step.ACTIVATION


def is_residual_sum(statement: Statement) -> bool:
    """Whether it adds two computed tensors."""
    return step_of(statement.node) is Step.SUM and len(set(statement.read())) == 2
