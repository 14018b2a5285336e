"""Experimental operators that ONNX dropped in opset 10. onnxruntime still runs them."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

_TO_THE_END = 2**63 - 1


def _scaled(raw: RawNode, x: Value, factor: float) -> Value:
    return x if factor == 1 else raw.op("Mul", constant(factor, x.dtype), x)


@builder("Scale")
def scale(raw: RawNode) -> Value:
    return _scaled(raw, raw.input(0), raw.float("scale", 1.0))


@builder("Affine")
def affine(raw: RawNode) -> Value:
    y, beta = _scaled(raw, raw.input(0), raw.float("alpha", 1.0)), raw.float("beta", 0)
    return raw.op("Add", y, constant(beta, y.dtype)) if beta else y


@builder("ScaledTanh", "ParametricSoftplus")
def scaled_activation(raw: RawNode) -> Value:
    activation = "Tanh" if raw.op_type == "ScaledTanh" else "Softplus"
    y = raw.op(activation, _scaled(raw, raw.input(0), raw.float("beta")))
    return _scaled(raw, y, raw.float("alpha"))


def _image(raw: RawNode) -> Value:
    x = raw.input(0)
    if x.rank not in (4, None):
        raise InvalidModelError(f"{x!r} must have four axes")
    return x


@builder("ImageScaler")
def image_scaler(raw: RawNode) -> Value:
    x, bias = _image(raw), raw.floats("bias", ())
    y = _scaled(raw, x, raw.float("scale", 1.0))
    if bias and isinstance(channels := x.dim(1), int) and channels != len(bias):
        raise InvalidModelError(f"its {len(bias)} biases do not fit {x!r}")
    if not any(bias):
        return y
    per_channel = bias[0] if len(set(bias)) == 1 else [[[item]] for item in bias]
    return raw.op("Add", y, constant(per_channel, x.dtype))


@builder("Crop")
def crop(raw: RawNode) -> Value:
    border, size = raw.ints("border"), raw.ints("scale", ())
    if len(border) != 4 or len(size) not in (0, 2) or min(border + size) < 0:
        raise InvalidModelError(f"border {border} and scale {size} give no region")
    left, top, right, bottom = border
    if size:
        ends = [top + size[0], left + size[1]]
    else:
        ends = [-bottom or _TO_THE_END, -right or _TO_THE_END]
    return raw.op("Slice", _image(raw), *map(constant, ([top, left], ends, [2, 3])))


@builder("DynamicSlice")
def dynamic_slice(raw: RawNode) -> Value:
    return raw.op("Slice", raw.input(0), raw.input(1), raw.input(2), raw.optional(3))
