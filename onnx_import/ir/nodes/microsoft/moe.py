"""Mixtures of experts: choose a few for each token, run them, and add up their shares."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import ml_dtypes

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.origin import Frame
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.cutlass import TILE
from onnx_import.ir.nodes.microsoft.experts import (
    FLOAT4_FORMATS,
    Projection,
    float4_experts,
    float_experts,
    integer_experts,
)
from onnx_import.ir.nodes.microsoft.operands import fixed, split_along
from onnx_import.ir.nodes.reshape import Reshape
from onnx_import.ir.nodes.slicing import slice_axis
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"
CPU_ACTIVATIONS = ("relu", "gelu", "silu", "identity", "swiglu")
# Applies one layer to the tokens, given the experts that they chose.
Project: TypeAlias = Callable[[RawNode, Projection, Value, Value], Value]


class ChooseExperts(Node):
    """Gives the shares and the numbers of the `k` best experts."""

    logits: Value
    k: int
    normalize: bool
    sparse_mixer: bool

    def infer(self) -> list[TensorType]:
        shape = self.logits.shape and (*self.logits.shape[:-1], self.k)
        return [TensorType(self.logits.dtype, shape), TensorType(DType.INT64, shape)]


@builder("MoE", domain=DOMAIN)
def moe(raw: RawNode) -> Value:
    layers = [
        Projection(raw.input(index), raw.optional(index + 1))
        for index in ((2, 4, 6) if raw.optional(6) else (2, 4))
    ]
    raw.optional(7)  # the bias of a third layer that may be missing
    routing = _route(raw, layers, raw.flag("normalize_routing_weights"))
    return _mix(raw, layers, float_experts, *routing)


@builder("QMoE", domain=DOMAIN)
def quantized_moe(raw: RawNode) -> Value:
    """Limits: integers of 2, 4 or 8 bits, or floats of 4 bits. The generated code never
    rounds its input, as some kernels do. Half-precision weights of shape [experts, in,
    out] are read in CUDA's order, in which onnxruntime-genai writes them.
    """
    raw.ignore("accuracy_level", "fc3_expert_weight_bits")
    layers = [_quantized_layer(raw, i) for i in range(3 if raw.optional(8) else 2)]
    kind = raw.choice("quant_type", "int", *FLOAT4_FORMATS, default="int")
    project: Project
    if kind == "int":
        is_prepacked = _is_prepacked(raw, layers)
        project = functools.partial(integer_experts, is_prepacked=is_prepacked)
    elif raw.int("weights_prepacked", -1) == 1:
        raise UnsupportedError(f"prepacked {kind} weights are not supported")
    else:
        raw.ignore("block_size")  # the format fixes it
        is_prepacked, project = False, functools.partial(float4_experts, kind=kind)
    # The CPU's kernel normalizes whether or not it is asked to.
    is_for_cpu = _has_cpu_form(raw, layers) and not is_prepacked
    normalize = raw.flag("normalize_routing_weights")
    shares, chosen = _route(raw, layers, normalize or is_for_cpu)
    if (given := raw.optional(14)) is not None:
        shares = _given_shares(raw, given, chosen, normalize)
    return _mix(raw, layers, project, shares, chosen)


def _quantized_layer(raw: RawNode, index: int) -> Projection:
    bits = raw.int(
        f"fc{index + 1}_expert_weight_bits", raw.int("expert_weight_bits", 4)
    )
    if bits not in (2, 4, 8):
        raise UnsupportedError(f"weights of {bits} bits are not supported")
    first = 2 + 3 * index
    return Projection(
        weight=raw.input(first),
        scale=raw.optional(first + 1),
        bias=raw.optional(first + 2),
        bits=bits,
        zeros=raw.optional(11 + index),
        global_scale=raw.optional(15 + index) if index < 2 else None,
    )


def _has_cpu_form(raw: RawNode, layers: Sequence[Projection]) -> bool:
    """Whether onnxruntime's CPU can run such experts. Else only a GPU says what is right."""
    activation = raw.string("activation_type", "relu")
    if activation == "swiglu" and raw.int("swiglu_fusion", 0) != 1:
        return False
    first, second, *third = layers
    if third or first.bits != second.bits or first.global_scale:
        return False
    return activation in CPU_ACTIVATIONS


def _is_prepacked(raw: RawNode, layers: Sequence[Projection]) -> bool:
    """Whether the weights are in CUDA's order, which no attribute need say.

    Tools write that order as [experts, in, out], and only for half precision and whole
    tiles.
    """
    x, (first, second, *_) = raw.input(0), layers
    if raw.int("weights_prepacked", -1) == 0 or x.dtype is DType.FLOAT32:
        return False
    hidden = fixed(x.dim(-1))
    if hidden % TILE or second.rows(hidden) % TILE:
        return False
    if first.rows(hidden) != hidden:
        return first.weight.dim(1) == hidden
    if second.rows(hidden) != hidden:
        return second.weight.dim(1) != hidden
    return not _has_cpu_form(raw, layers)


def _per_token(raw: RawNode, scores: Value, experts: Dim) -> Value:
    """From [tokens, experts] to the leading axes of the input."""
    if not (shape := raw.input(0).shape):
        raise UnsupportedError("the rank of its input must be known")
    wanted, source = (*shape[:-1], experts), scores.producer
    if isinstance(source, Reshape) and source.x.shape == wanted:
        return source.x  # the router's result, which was flattened for this node
    return raw.op("Reshape", scores, constant(wanted), allowzero=1)


def _route(
    raw: RawNode, layers: Sequence[Projection], normalize: bool
) -> Sequence[Value]:
    k, experts = raw.int("k", 1), layers[0].experts
    if not 1 <= k <= experts:
        raise InvalidModelError(f"it cannot choose {k} of {experts} experts")
    # The CPU's kernels ignore the attribute.
    sparse_mixer = raw.flag("use_sparse_mixer") and not _has_cpu_form(raw, layers)
    if sparse_mixer and k != 2:
        raise InvalidModelError("the sparse mixer chooses two experts")
    logits = _per_token(raw, raw.input(1), experts)
    node = ChooseExperts(
        logits=logits, k=k, normalize=normalize, sparse_mixer=sparse_mixer
    )
    return raw.owner.add(node, raw.origin)


def _given_shares(raw: RawNode, given: Value, chosen: Value, normalize: bool) -> Value:
    given = _per_token(raw, given, raw.input(2).dim(0))
    shares = raw.op("GatherElements", given, chosen, axis=-1)
    if normalize:
        total = raw.op("ReduceSum", shares, constant([-1]))
        zero, one = constant(0, total.dtype), constant(1, total.dtype)
        total = raw.op("Where", raw.op("Equal", total, zero), one, total)
        shares = raw.op("Div", shares, total)
    return raw.op("Relu", shares)  # the kernel skips an expert with a negative share


def _mix(
    raw: RawNode,
    layers: Sequence[Projection],
    project: Project,
    shares: Value,
    chosen: Value,
) -> Value:
    if scope := raw.origin.scope:  # the weights' names have a module `experts` there
        raw.origin = raw.origin._replace(scope=(*scope, Frame("experts")))
    first, second, *third = layers
    x = raw.op("Unsqueeze", raw.input(0), constant([-2]))
    hidden = project(raw, first, x, chosen)
    up = project(raw, third[0], x, chosen) if third else None
    y = project(raw, second, _activate(raw, hidden, up), chosen)
    if y.dim(-1) != x.dim(-1):
        raise InvalidModelError(f"{second.weight!r} does not fit the layer before it")
    y = raw.op("Mul", y, raw.op("Unsqueeze", shares, constant([-1])))
    return raw.op("ReduceSum", y, constant([-2]), keepdims=0)


def _activate(raw: RawNode, x: Value, up: Value | None) -> Value:
    """`up` is the result of a third layer, which the activation of `x` gates."""
    raw.ignore("activation_alpha", "activation_beta", "swiglu_fusion")  # of some kinds
    raw.ignore("swiglu_limit", "swiglu_limit_after_activation")
    kind = raw.choice(
        "activation_type", *CPU_ACTIVATIONS, "relu2", "geglu", default="relu"
    )
    if kind in ("swiglu", "geglu") and up is None:
        x, up = _split_gate(raw, x)
    if kind == "swiglu" and up is not None:
        return _swiglu(raw, x, up)
    if kind in ("gelu", "geglu"):
        x = raw.op("Gelu", x, approximate="tanh")
    elif kind == "relu2":
        x = raw.op("Pow", raw.op("Relu", x), constant(2, x.dtype))
    elif kind != "identity":
        x = raw.op("Relu" if kind == "relu" else "Swish", x)
    return x if up is None else raw.op("Mul", x, up)


def _split_gate(raw: RawNode, x: Value) -> Sequence[Value]:
    fusion, width = raw.int("swiglu_fusion", 0), fixed(x.dim(-1))
    if fusion not in (1, 2) or width % 2:
        raise InvalidModelError(
            "a gated activation needs a third layer or a fused first"
        )
    if fusion == 2:
        return split_along(raw, x, [width // 2] * 2)
    return [slice_axis(raw, x, -1, start, step=2) for start in (0, 1)]


def _swiglu(raw: RawNode, gate: Value, up: Value) -> Value:
    alpha, beta = raw.float("activation_alpha", 1.0), raw.float("activation_beta", 0.0)
    limit = raw.float("swiglu_limit", math.inf)

    def clamp(x: Value, low: float | None = None) -> Value:
        if limit > ml_dtypes.finfo(x.dtype.numpy).max:
            return x
        lowest = None if low is None else constant(low, x.dtype)
        return raw.op("Clip", x, lowest, constant(limit, x.dtype))

    if raw.flag("swiglu_limit_after_activation"):
        gate = clamp(raw.op("Swish", gate, alpha=alpha))
    else:
        gate = raw.op("Swish", clamp(gate), alpha=alpha)
    up = clamp(up, -limit)
    if beta:
        up = raw.op("Add", up, constant(beta, up.dtype))
    return raw.op("Mul", gate, up)
