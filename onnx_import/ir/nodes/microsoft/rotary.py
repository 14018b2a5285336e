"""The rotary position embeddings of onnxruntime."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    rotate,
    rotation_angles,
)
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse
from onnx_import.ir.nodes.slicing import slice_axis
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class MixSections(Node):
    """Joins the angles for time, height and width, which lie along the first axis."""

    angles: Value
    sections: tuple[int, ...]
    interleaved: bool

    def infer(self) -> TensorType:
        shape = self.angles.shape
        return TensorType(self.angles.dtype, shape and shape[1:])


def positions_from(raw: RawNode, start: Value, length: Dim) -> Value:
    steps = raw.op("Range", constant(0), constant(length), constant(1))
    return raw.op("Add", raw.op("Reshape", start, constant([-1, 1])), steps)


@builder("RotaryEmbedding", domain=DOMAIN)
def rotary_embedding(raw: RawNode) -> Value:
    """Limits: no packed batches."""
    refuse(raw, "is_packed_batching")
    raw.ignore("scale")  # onnxruntime does not apply it either
    x, positions, caches = raw.input(0), raw.input(1), [raw.input(2), raw.input(3)]
    if positions.rank is None or x.rank is None:
        raise UnsupportedError("the ranks of its input and positions must be known")
    if positions.rank < 2:  # the position of the first token
        with raw.before_the_blocks(positions, constant(x.dim(-2))):
            positions = positions_from(raw, positions, x.dim(-2))
    angles = rotation_angles(raw, caches, positions)
    return _rotate(raw, _leading_pairs(raw, angles))


@builder("MRotaryEmbedding", domain=DOMAIN)
def multimodal_rotary_embedding(raw: RawNode) -> Value:
    raw.ignore("is_packed_batching")  # each token has its own positions either way
    sections, layout = raw.ints("mrope_section"), raw.int("mrope_layout", 0)
    angles = rotation_angles(raw, [raw.input(2), raw.input(3)], raw.input(1))
    angles = _leading_pairs(raw, angles)
    pairs = fixed(angles[0].dim(-1))
    if len(sections) != 3 or min(sections) < 0 or sum(sections) != pairs:
        raise InvalidModelError(f"mrope_section must split {pairs} pairs in three")
    if layout not in (0, 1):
        raise UnsupportedError(f"mrope_layout={layout} is neither 0 nor 1")
    angles = [
        raw.add(MixSections(angles=angle, sections=sections, interleaved=layout == 1))
        for angle in angles
    ]
    if (scale := raw.float("scale", 1.0)) != 1:
        angles = [raw.op("Mul", x, constant(scale, x.dtype)) for x in angles]
    return _rotate(raw, angles)


def _leading_pairs(raw: RawNode, angles: list[Value]) -> list[Value]:
    pairs = raw.int("rotary_embedding_dim", 0) // 2
    return [slice_axis(raw, x, -1, 0, pairs) for x in angles] if pairs else angles


def _rotate(raw: RawNode, angles: list[Value]) -> Value:
    x, heads = raw.input(0), raw.int("num_heads", 0)
    if x.rank not in (None, 3, 4):
        raise InvalidModelError(f"{x!r} must have 3 or 4 axes")
    if x.rank == 3 and raw.int("rotary_embedding_dim", 0) < 2:
        heads = fixed(x.dim(2)) // (2 * fixed(raw.input(2).dim(1)))
    return rotate(raw, x, angles, heads, raw.flag("interleaved"))
