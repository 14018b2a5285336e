"""Operators that draw random numbers."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode, shortest
from onnx_import.ir.reader.registry import builder


class Dropout(Node):
    """Drops only while the generated module trains. The second output is the mask."""

    x: Value
    ratio: Value
    has_mask: bool = False

    def infer(self) -> list[TensorType]:
        dtypes = [self.x.dtype, DType.BOOL] if self.has_mask else [self.x.dtype]
        return [TensorType(dtype, self.x.shape) for dtype in dtypes]


class SwitchedDropout(Dropout):
    """Drops whenever the graph's own switch is on, at inference too."""

    training: Value


@builder("Dropout")
def dropout(raw: RawNode) -> Dropout | list[Value]:
    """Limits: seeds are ignored; use torch.manual_seed."""
    raw.ignore("seed", "is_test")  # no runtime drops before opset 12
    x, training = raw.input(0), raw.optional(2)
    ratio = raw.parameter("ratio", 1, DType.FLOAT32) or constant(0.5, DType.FLOAT32)
    node = Dropout(x=x, ratio=ratio, has_mask=raw.has_output(1) and raw.version >= 12)
    if training and training.scalar is not False and ratio.scalar != 0:
        return SwitchedDropout(**node.fields(), training=training)
    if node.has_mask:
        return node
    outputs = [x if ratio.scalar == 0 or not x.dtype.is_trainable else raw.add(node)]
    if raw.has_output(1):  # onnxruntime's old mask marks what was dropped
        dtype = DType.BOOL if raw.version >= 10 else x.dtype
        outputs.append(raw.op("Expand", constant(0, dtype), raw.op("Shape", x)))
    return outputs


class Random(Node):
    """`offset + scale * noise`, with standard normal noise or uniform noise in [0, 1)."""

    like: Value | None
    shape: tuple[int, ...] | None  # without `like`
    dtype: DType
    is_normal: bool
    scale: float
    offset: float

    def infer(self) -> TensorType:
        return TensorType(self.dtype, self.like.shape if self.like else self.shape)


@builder("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
def random(raw: RawNode) -> Random:
    """Limits: seeds are ignored; use torch.manual_seed."""
    raw.ignore("seed")
    like, is_normal = raw.optional(0), "Normal" in raw.op_type
    offset = raw.float("mean" if is_normal else "low")
    dtype = raw.dtype("dtype", like.dtype if like else DType.FLOAT32)
    if not dtype.is_trainable:
        raise InvalidModelError(f"it cannot draw numbers of type {dtype}")
    return Random(
        like=like,
        shape=None if like else raw.ints("shape"),
        dtype=dtype,
        is_normal=is_normal,
        scale=raw.float("scale") if is_normal else shortest(raw.float("high") - offset),
        offset=offset,
    )


class Bernoulli(Node):
    probabilities: Value

    def infer(self) -> TensorType:
        return TensorType(self.probabilities.dtype, self.probabilities.shape)


@builder("Bernoulli")
def bernoulli(raw: RawNode) -> Value:
    """Limits: seeds are ignored; use torch.manual_seed."""
    raw.ignore("seed")
    drawn = raw.add(Bernoulli(probabilities=raw.input(0)))
    return raw.op("Cast", drawn, to=raw.dtype("dtype", drawn.dtype))


class Multinomial(Node):
    logits: Value
    samples: int

    def infer(self) -> TensorType:
        return TensorType(DType.INT64, (self.logits.dim(0), self.samples))


@builder("Multinomial")
def multinomial(raw: RawNode) -> Value:
    """Limits: seeds are ignored; use torch.manual_seed."""
    raw.ignore("seed")
    drawn = raw.add(Multinomial(logits=raw.input(0), samples=raw.int("sample_size")))
    return raw.op("Cast", drawn, to=raw.dtype("dtype"))
