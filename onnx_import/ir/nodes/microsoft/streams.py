"""Hyper-connections, which keep several residual streams side by side.

The streams are [..., branches, width], or flattened to [..., branches * width].
"""

from __future__ import annotations

import math

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.shapes import require_rank
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
from onnx_import.ir.nodes.norm import RMSNorm
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def _float(raw: RawNode, x: Value) -> Value:
    return raw.op("Cast", x, to=DType.FLOAT32)


def _sizes(x: Value) -> tuple[tuple[Dim, ...], int]:
    """The leading sizes, and the last."""
    if x.shape is None or not isinstance(last := x.dim(-1), int):
        raise UnsupportedError(f"the rank and the last size of {x!r} must be known")
    return x.shape[:-1], last


def _split(raw: RawNode, x: Value, branches: int) -> Value:
    leading, last = _sizes(x)
    if branches < 1 or last % branches:
        raise InvalidModelError(f"{x!r} does not hold {branches} branches")
    shape = constant([*leading, branches, last // branches])
    return raw.op("Reshape", x, shape, allowzero=1)


def _streams(raw: RawNode) -> Value:
    x, branches = _float(raw, raw.input(0)), raw.int("num_branches", 0)
    _sizes(x)
    return _split(raw, x, branches) if branches else require_rank(x, 2)


def _like_streams(raw: RawNode, y: Value) -> Value:
    x = raw.input(0)
    if raw.int("num_branches", 0):
        y = raw.op("Reshape", y, constant(x.shape), allowzero=1)
    return raw.op("Cast", y, to=x.dtype)


def _gates(raw: RawNode, index: int, streams: Value) -> Value:
    """One for each branch or for each feature, so that they broadcast to the streams."""
    gates, branches = _float(raw, raw.input(index)), streams.dim(-2)
    _, last = _sizes(gates)
    if gates.rank == streams.rank:
        return gates
    if isinstance(branches, int) and last != branches:
        return _split(raw, gates, branches)
    return raw.op("Unsqueeze", gates, constant([-1]))


def _rms_norm(raw: RawNode, x: Value, scale: Value | None) -> Value:
    epsilon = raw.float("epsilon", 1e-5)
    if scale is None:
        return raw.add(RMSNorm(x=x, axis=-1, epsilon=epsilon))
    return raw.op("RMSNormalization", x, _float(raw, scale), epsilon=epsilon)


@builder("BranchwiseRMSNorm", domain=DOMAIN)
def branchwise_rms_norm(raw: RawNode) -> Value:
    x, scale = _streams(raw), raw.optional(1)
    if scale and scale.rank == 1 and scale.dim(0) != x.dim(-1):
        scale = _split(raw, scale, _sizes(scale)[1] // max(_sizes(x)[1], 1))
    return _like_streams(raw, _rms_norm(raw, x, scale))


@builder("HyperConnectionPreMix", domain=DOMAIN)
def pre_mix(raw: RawNode) -> Value:
    x, factor = _streams(raw), raw.float("reduction_scale", 1.0)
    y = raw.op("Mul", x, _gates(raw, 1, x))
    y = raw.op("ReduceSum", y, constant([-2]), keepdims=0)
    y = y if factor == 1 else raw.op("Mul", y, constant(factor, y.dtype))
    return raw.op("Cast", y, to=raw.input(0).dtype)


@builder("HyperConnectionPostMix", domain=DOMAIN)
def post_mix(raw: RawNode) -> Value:
    x, mixing = _streams(raw), raw.optional(3)
    update = raw.op("Unsqueeze", _float(raw, raw.input(1)), constant([-2]))
    update = raw.op("Mul", _gates(raw, 2, x), update)
    if mixing is not None:
        *leading, rows, columns = range(x.rank or 0)
        mixing = raw.op(
            "Transpose", _float(raw, mixing), perm=(*leading, columns, rows)
        )
        x = raw.op("MatMul", mixing, x)
    return _like_streams(raw, raw.op("Add", x, update))


@builder("ScaledSiLU", domain=DOMAIN)
def scaled_silu(raw: RawNode) -> Value:
    x, alpha = raw.input(0), raw.float("alpha", 1.0)
    scale = raw.optional(1) or constant(alpha, DType.FLOAT32)
    scaled = raw.op("Mul", _float(raw, x), _float(raw, require_rank(scale, 0, 0)))
    return raw.op("Swish", raw.op("Cast", scaled, to=x.dtype))


@builder("EngramGate", domain=DOMAIN)
def engram_gate(raw: RawNode) -> list[Value]:
    """Lets a remembered value into each stream whose state agrees with its key."""
    key, query, value = (_float(raw, raw.input(index)) for index in range(3))
    key, query = _rms_norm(raw, key, raw.input(3)), _rms_norm(raw, query, raw.input(4))
    score = raw.op("ReduceSum", raw.op("Mul", key, query), constant([-1]))
    score = raw.op("Div", score, constant(math.sqrt(_sizes(key)[1]), score.dtype))
    size = raw.op("Clip", raw.op("Abs", score), constant(1e-6, score.dtype))
    gate = raw.op("Sigmoid", raw.op("Mul", raw.op("Sign", score), raw.op("Sqrt", size)))
    gated = raw.op("Mul", gate, raw.op("Unsqueeze", value, constant([-2])))
    results, scale = [gated], raw.optional(5)
    if scale and raw.has_output(1):
        results.append(_rms_norm(raw, gated, scale))
    return [raw.op("Cast", y, to=raw.input(0).dtype) for y in results]
