"""Activations and layers that onnxruntime fuses, taken apart again."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.shapes import require_rank
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.microsoft.norms import DOMAIN, add_optional, with_layer_bias
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

# The attributes that an activation's parameters stand for, in order.
_PARAMETERS = {
    **dict.fromkeys(["Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"], ()),
    **dict.fromkeys(["LeakyRelu", "Elu", "ThresholdedRelu"], ("alpha",)),
    "HardSwish": (),
    "HardSigmoid": ("alpha", "beta"),
    "Selu": ("alpha", "gamma"),
}


@builder("Gelu", "BiasGelu", "FastGelu", domain=DOMAIN)
def gelu(raw: RawNode) -> Value:
    x = with_layer_bias(raw, raw.optional(1))
    return raw.op(
        "Gelu", x, approximate="tanh" if raw.op_type == "FastGelu" else "none"
    )


@builder("QuickGelu", domain=DOMAIN)
def quick_gelu(raw: RawNode) -> Value:
    return raw.op("Swish", raw.input(0), alpha=raw.float("alpha", 1.702))


@builder("GemmFastGelu", domain=DOMAIN)
def gemm_fast_gelu(raw: RawNode) -> Value:
    x = add_optional(raw, raw.op("MatMul", raw.input(0), raw.input(1)), raw.optional(2))
    return raw.op("Gelu", x, approximate="tanh")


@builder("BiasSplitGelu", domain=DOMAIN)
def bias_split_gelu(raw: RawNode) -> Value:
    x, halves = (
        raw.op("Add", raw.input(0), raw.input(1)),
        {"axis": -1, "num_outputs": 2},
    )
    value, gate = raw.owner.call("Split", [x], halves, 2, raw.origin)
    return raw.op("Mul", value, raw.op("Gelu", gate))


@builder("BiasAdd", domain=DOMAIN)
def bias_add(raw: RawNode) -> Value:
    return raw.op("Add", raw.op("Add", raw.input(0), raw.input(1)), raw.input(2))


def activate(raw: RawNode, x: Value, parameters: Sequence[float | None]) -> Value:
    name = raw.choice("activation", "", "Clip", *_PARAMETERS, default="")
    if name == "Clip":
        return raw.op("Clip", x, *(constant(bound, x.dtype) for bound in parameters))
    return raw.op(name, x, **dict(zip(_PARAMETERS[name], parameters))) if name else x


def window_attributes(raw: RawNode) -> dict[str, object]:
    names = ("dilations", "kernel_shape", "pads", "strides")
    lists = {name: raw.ints(name, ()) or None for name in names}
    return {"auto_pad": raw.string("auto_pad", None), **lists}


def convolve(raw: RawNode, x: Value, weight: Value) -> Value:
    group = raw.int("group", None)
    return raw.op(
        "Conv", x, weight, raw.optional(2), group=group, **window_attributes(raw)
    )


@builder("FusedConv", domain=DOMAIN)
def fused_conv(raw: RawNode) -> Value:
    y = add_optional(raw, convolve(raw, raw.input(0), raw.input(1)), raw.optional(3))
    return activate(raw, y, raw.floats("activation_params", ()))


@builder("NhwcConv", domain=DOMAIN)
def nhwc_conv(raw: RawNode) -> Value:
    weight = require_rank(raw.input(1), 3)
    if weight.rank is None:
        raise UnsupportedError("the rank of its weight must be known")
    first, last = _channel_moves(weight.rank)
    if weight.data is None:
        weight = raw.op("Transpose", weight, perm=first)
    else:
        weight = Value.of(weight.data.transpose(first), weight.name, weight.role)
    y = convolve(raw, raw.op("Transpose", raw.input(0), perm=first), weight)
    return raw.op("Transpose", y, perm=last)


@builder("NhwcFusedConv", domain=DOMAIN)
def nhwc_fused_conv(raw: RawNode) -> Value:
    if (rank := raw.input(1).rank) is None:
        raise UnsupportedError("the rank of its weight must be known")
    first, last = _channel_moves(rank)
    y = convolve(raw, raw.op("Transpose", raw.input(0), perm=first), raw.input(1))
    y = add_optional(raw, raw.op("Transpose", y, perm=last), raw.optional(3))
    return activate(raw, y, raw.floats("activation_params", ()))


@builder("NhwcMaxPool", domain=DOMAIN)
def nhwc_max_pool(raw: RawNode) -> Value:
    first, last = _channel_moves(len(raw.ints("kernel_shape")) + 2)
    x = raw.op("Transpose", raw.input(0), perm=first)
    y = raw.op(
        "MaxPool", x, ceil_mode=raw.int("ceil_mode", 0), **window_attributes(raw)
    )
    return raw.op("Transpose", y, perm=last)


def _channel_moves(rank: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The permutations that put the channels first, and last again."""
    return (0, rank - 1, *range(1, rank - 1)), (0, *range(2, rank), 1)


@builder("FusedGemm", domain=DOMAIN)
def fused_gemm(raw: RawNode) -> Value:
    factors = {name: raw.float(name, None) for name in ("alpha", "beta")}
    flags = {name: raw.int(name, None) for name in ("transA", "transB")}
    y = raw.op("Gemm", *raw.inputs, **factors, **flags)
    alpha, beta, gamma = (
        raw.float(f"activation_{name}", None) for name in ("alpha", "beta", "gamma")
    )
    return activate(raw, y, [alpha, gamma if beta is None else beta])


@builder("FusedMatMul", "TransposeMatMul", domain=DOMAIN)
def fused_matmul(raw: RawNode) -> Value:
    a, b = _transposed(raw, raw.input(0), "A"), raw.input(1)
    if b.data is not None and b.rank == 2 and not raw.flag("transBatchB"):
        y = raw.add(Linear(x=a, weight=b, transposed=raw.flag("transB")))
    else:
        y = raw.op("MatMul", a, _transposed(raw, b, "B"))
    alpha = raw.float("alpha", 1.0)
    return y if alpha == 1 else raw.op("Mul", y, constant(alpha, y.dtype))


def _transposed(raw: RawNode, x: Value, side: str) -> Value:
    swaps, moves_batch = raw.flag(f"trans{side}"), raw.flag(f"transBatch{side}")
    if not (swaps or moves_batch) or x.rank == 1:
        return x
    if x.rank is None:
        raise UnsupportedError(f"the rank of its transposed input {side} must be known")
    require_rank(x, 2)
    perm = list(range(x.rank))
    if moves_batch:
        perm.insert(-1, perm.pop(0))
    if swaps:
        perm[-2:] = perm[:-3:-1]
    return raw.op("Transpose", x, perm=perm)
