"""Gates that onnxruntime fuses, in terms of the standard operators."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value, constant
from onnx_import.ir.nodes.microsoft.operands import fixed
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


def widened(raw: RawNode, x: Value) -> Value:
    return raw.op("Cast", x, to=DType.FLOAT32)


@builder("GatedAdd", domain=DOMAIN)
def gated_add(raw: RawNode) -> Value:
    gate = raw.input(2)
    if (weight := raw.optional(3)) is not None:
        gate = raw.op("Sigmoid", raw.op("MatMul", gate, weight))
    return raw.op("Add", raw.input(0), raw.op("Mul", raw.input(1), gate))


@builder("GatedRMSNorm", domain=DOMAIN)
def gated_rms_norm(raw: RawNode) -> Value:
    x, scale, epsilon = raw.input(0), raw.input(1), raw.float("epsilon", 1e-5)
    if not x.shape:
        raise UnsupportedError("the rank of its input must be known")
    width, size = fixed(x.dim(-1)), fixed(scale.dim(0))
    if size < 1 or width % size:
        raise InvalidModelError(f"{x!r} cannot be split into groups of {size}")
    outer = [0] * (len(x.shape) - 1)
    groups = raw.op("Reshape", x, constant([*outer, width // size, size]))
    normed = raw.op("RMSNormalization", groups, scale, epsilon=epsilon)
    normed = raw.op("Reshape", normed, constant([*outer, width]))
    activation = raw.choice("activation", "silu", "swish", "sigmoid", default="silu")
    gate = raw.op("Sigmoid" if activation == "sigmoid" else "Swish", raw.input(2))
    return raw.op("Mul", normed, gate)


@builder("LinearAttentionGate", domain=DOMAIN)
def linear_attention_gate(raw: RawNode) -> list[Value | None]:
    a, b = raw.input(0), raw.optional(3)
    step = raw.op("Softplus", raw.op("Add", widened(raw, a), trained(raw.input(1))))
    decay = raw.op("Mul", trained(raw.input(2)), step)
    return [raw.op("Cast", decay, to=a.dtype), b and raw.op("Sigmoid", b)]


def trained(weight: Value) -> Value:
    """With one number a head, it may be so short that it would pass for a constant."""
    if weight.role is Role.UNKNOWN:
        weight.role = Role.PARAMETER
    return weight
