"""What surrounds a decoder: banning repeats, and aligning Whisper's tokens in time."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class BanRepeats(Node):
    """A token that would complete an n-gram for the second time scores -inf."""

    tokens: Value
    scores: Value
    size: int

    def infer(self) -> TensorType:
        return TensorType(self.scores.dtype, self.scores.shape)


@builder("NGramRepeatBlock", domain=DOMAIN)
def ngram_repeat_block(raw: RawNode) -> BanRepeats:
    if (size := raw.int("ngram_size")) < 1:
        raise InvalidModelError("attribute ngram_size must be 1 or more")
    return BanRepeats(tokens=raw.input(0), scores=raw.input(1), size=size)


class TimeWarp(Node):
    costs: Value

    def infer(self) -> TensorType:
        return TensorType(DType.INT32, (2, None))


@builder("DynamicTimeWarping", domain=DOMAIN)
def dynamic_time_warping(raw: RawNode) -> TimeWarp:
    return TimeWarp(costs=raw.input(0))


class Unfold(Node):
    """The windows along `axis`, each laid out along a new last axis."""

    x: Value
    axis: int
    size: int
    step: int

    def infer(self) -> TensorType:
        x, size, step = self.x, self.size, self.step
        length = x.dim(self.axis)
        if min(size, step) < 1 or (isinstance(length, int) and length < size):
            raise InvalidModelError(f"{x!r} has no windows of {size} at step {step}")
        if x.shape is None:
            return TensorType(x.dtype)
        shape = [*x.shape, size]
        shape[x.axis(self.axis)] = (length - size) // step + 1
        return TensorType(x.dtype, tuple(shape))


@builder("UnfoldTensor", domain=DOMAIN)
def unfold_tensor(raw: RawNode) -> Unfold:
    axis, size, step = raw.int("dim", -1), raw.int("size"), raw.int("step", 1)
    return Unfold(x=raw.input(0), axis=axis, size=size, step=step)
