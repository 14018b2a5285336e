"""The ATen functions for Fourier transforms, and for arithmetic on their results."""

from __future__ import annotations

import itertools
from typing import Any

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.shapes import broadcast_values, length
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.exporters.aten import AtenCall, Call, function
from onnx_import.ir.nodes.rare.sequences import SequenceConstruct

_COMPLEX = {DType.FLOAT32: DType.COMPLEX64, DType.FLOAT64: DType.COMPLEX128}
_REAL = {whole: part for part, whole in _COMPLEX.items()}


def _real_type(x: Value) -> DType:
    if x.dtype not in _COMPLEX and x.dtype not in _REAL:
        raise UnsupportedError(f"{x!r} must be float32, float64 or complex")
    return _REAL.get(x.dtype, x.dtype)


@function(
    *(
        f"fft_{kind}fft{axes}"
        for kind in ("", "i", "r", "ir")
        for axes in ("", "2", "n")
    )
)
def fourier(call: Call) -> AtenCall:
    x, name = call.tensor(), call.function
    axes: tuple[int, ...]
    keywords: dict[str, Any]
    if name.endswith("fft"):
        sizes, axis = call.size("n"), call.integer("dim", -1)
        axes, keywords = (axis,), {"n": sizes, "dim": None if axis == -1 else axis}
    else:
        sizes, listed = call.sizes("s"), call.axes("dim")
        axes = listed or _default_axes(name, x, sizes)
        keywords = {"s": sizes, "dim": listed}
    norm = call.text("norm", None)
    if norm not in (None, "forward", "backward", "ortho"):
        raise InvalidModelError(f"{norm!r} is no normalization")
    dtype = _real_type(x) if "irfft" in name else _COMPLEX[_real_type(x)]
    result = tensor_type(dtype, _transformed_shape(name, x, axes, sizes))
    return call.node([result], x, **keywords, norm=norm)


def _default_axes(name: str, x: Value, sizes: Value | None) -> tuple[int, ...]:
    count = length(sizes) if sizes else x.rank
    return tuple(range(-2 if name.endswith("2") else -(count or 0), 0))


def _transformed_shape(
    name: str, x: Value, axes: tuple[int, ...], sizes: Value | None
) -> list[Dim | None] | None:
    if x.shape is None or not axes:
        return None
    shape: list[Dim | None] = list(x.shape)
    last = x.axis(axes[-1])
    if "irfft" in name:
        shape[last] = 2 * (x.dim(last) - 1)
    if sizes is not None:
        for axis, size in zip(axes, sizes.dims or itertools.repeat(None)):
            if size != -1:
                shape[x.axis(axis)] = size
    if "_rfft" in name and (size := shape[last]) is not None:
        shape[last] = size // 2 + 1
    return shape


@function("fft_fftshift", "fft_ifftshift")
def shift(call: Call) -> AtenCall:
    x = call.tensor()
    return call.node([TensorType(x.dtype, x.shape)], x, dim=call.axes("dim"))


@function("real", "imag", "angle", "abs")
def part(call: Call) -> AtenCall:
    x = call.tensor()
    return call.node([TensorType(_real_type(x), x.shape)], x)


@function("conj", "_conj")
def conjugate(call: Call) -> AtenCall:
    """A lazy conjugate would fail in `view_as_real`."""
    x = call.tensor()
    result = TensorType(x.dtype, x.shape)
    return AtenCall(function="conj_physical", operands=(x,), types=(result,))


@function("neg", "exp")
def unary(call: Call) -> Value:
    return call.raw.op(call.function.title(), call.floats())


@function("add", "sub", "mul", "div", "pow")
def arithmetic(call: Call) -> AtenCall:
    """Limits: real or complex numbers of one precision; no `alpha` or rounding."""
    a, b = call.tensor(), call.tensor()
    if call.function in ("add", "sub") and call.number("alpha", 1) != 1:
        raise UnsupportedError("alpha is not supported")
    precision = _real_type(a)
    if b.rank == 0 and b.data is not None:  # a Python number
        to = _COMPLEX[precision] if b.dtype in _REAL else precision
        b = call.raw.op("Cast", b, to=to)
    if _real_type(b) is not precision:
        raise UnsupportedError(f"{a!r} and {b!r} differ in their precision")
    dtype = a.dtype if a.dtype is b.dtype else _COMPLEX[precision]
    return call.node([TensorType(dtype, broadcast_values(a, b))], a, b)


@function("matmul")
def matmul(call: Call) -> Value:
    return call.raw.op("MatMul", call.tensor(), call.tensor())


@function("einsum")
def einsum(call: Call) -> Value:
    equation, operands = call.text("equation"), call.tensor()
    call.axes("path")  # the order of the products
    if not isinstance(operands.producer, SequenceConstruct):
        raise UnsupportedError("its operands must be listed one by one")
    return call.raw.op("Einsum", *operands.producer.inputs, equation=equation)


@function("complex", "polar")
def from_parts(call: Call) -> AtenCall:
    a, b = call.floats(), call.floats()
    return call.node(
        [TensorType(_COMPLEX[_real_type(a)], broadcast_values(a, b))], a, b
    )


@function("view_as_real")
def view_as_real(call: Call) -> AtenCall:
    x = call.tensor()
    shape = None if x.shape is None else [*x.shape, 2]
    return call.node([tensor_type(_real_type(x), shape)], x)


@function("view_as_complex")
def view_as_complex(call: Call) -> AtenCall:
    """As two parts, since the view needs strides that the file says nothing about."""
    x = call.floats()
    real, imaginary = (call.raw.op("Gather", x, constant(i), axis=-1) for i in (0, 1))
    result = TensorType(_COMPLEX[_real_type(x)], real.shape)
    return AtenCall(function="complex", operands=(real, imaginary), types=(result,))
