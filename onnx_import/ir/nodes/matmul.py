"""Matrix products."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import broadcast_shapes, require_rank
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def _check_inner(a: Value, b: Value, columns: Dim, rows: Dim) -> None:
    if isinstance(columns, int) and isinstance(rows, int) and columns != rows:
        raise InvalidModelError(f"operands {a!r} and {b!r} cannot be multiplied")


class MatMul(Node):
    gives_new_tensor = True

    a: Value
    b: Value

    def infer(self) -> TensorType:
        a, b = require_rank(self.a, 1).shape, require_rank(self.b, 1).shape
        if a is None or b is None:
            return TensorType(self.a.dtype)
        _check_inner(self.a, self.b, a[-1], b[-2:][0])
        batch = broadcast_shapes(a[:-2], b[:-2]) or ()
        return TensorType(
            self.a.dtype, batch + a[-2:-1] + (b[-1:] if len(b) > 1 else ())
        )


class Linear(Node):
    """`x @ weight + bias` for a floating-point matrix `weight` and a vector `bias`."""

    gives_new_tensor = True

    x: Value
    weight: Value
    bias: Value | None = None
    transposed: bool = False  # the weight is [out, in]

    @property
    def inputs_size(self) -> Dim:
        return self.weight.dim(1 if self.transposed else 0)

    @property
    def outputs_size(self) -> Dim:
        return self.weight.dim(0 if self.transposed else 1)

    def infer(self) -> TensorType:
        x, weight = require_rank(self.x, 1), self.weight
        if x.shape is None:
            return TensorType(x.dtype)
        _check_inner(x, weight, x.shape[-1], self.inputs_size)
        return TensorType(x.dtype, (*x.shape[:-1], self.outputs_size))


def _is_weight_matrix(value: Value) -> bool:
    return value.data is not None and value.rank == 2 and value.dtype.is_trainable


@builder("MatMul")
def matmul(raw: RawNode) -> MatMul | Linear:
    a, b = raw.input(0), raw.input(1)
    return Linear(x=a, weight=b) if _is_weight_matrix(b) else MatMul(a=a, b=b)


@builder("Gemm")
def gemm(raw: RawNode) -> Linear | Value:
    """Limits: from opset 29, transA needs an input of known rank."""
    raw.ignore("broadcast")  # without it C has the full shape, which broadcasts too
    a, b, c = raw.input(0), raw.input(1), raw.optional(2)
    alpha, beta, transposed = raw.float("alpha"), raw.float("beta"), raw.flag("transB")
    if b.rank not in (2, None):
        raise InvalidModelError(f"{b!r} must be a matrix")
    if raw.flag("transA") and a.rank != 1:
        if a.rank is None and raw.version >= 29:
            raise UnsupportedError("transA needs an input of known rank")
        *batch, rows, columns = range(a.rank or 2)
        a = raw.op("Transpose", a, perm=(*batch, columns, rows))
    if beta == 0:
        c = None
    if _is_weight_matrix(b):
        linear = Linear(x=a, weight=b, transposed=transposed)
        features = b.dim(int(not transposed))
        if c and c.shape == (features,) and alpha == beta == 1:
            return linear.replace(bias=c)
        product = raw.add(linear)
    else:
        b = raw.op("Transpose", b, perm=(1, 0)) if transposed else b
        product = raw.add(MatMul(a=a, b=b))
    dtype = product.dtype
    if dtype.is_integer and not (alpha.is_integer() and beta.is_integer()):
        dtype = dtype.FLOAT64

    def scaled(term: Value, factor: float) -> Value:
        term = raw.op("Cast", term, to=dtype)
        return term if factor == 1 else raw.op("Mul", constant(factor, dtype), term)

    result = scaled(product, alpha)
    if c is not None:
        result = raw.op("Add", result, scaled(c, beta))
    return raw.op("Cast", result, to=product.dtype)
