"""The rotary position embeddings of onnxruntime."""

from __future__ import annotations

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.nodes.attention import (
    rotate,
    rotation_angles,
)
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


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
        positions = positions_from(raw, positions, x.dim(-2))
    angles = rotation_angles(raw, caches, positions)
    heads, pairs = raw.int("num_heads", 0), raw.int("rotary_embedding_dim", 0) // 2
    if pairs:
        bounds = [constant([bound]) for bound in (0, pairs, -1)]
        angles = [raw.op("Slice", angle, *bounds) for angle in angles]
    elif x.rank == 3:
        heads = fixed(x.dim(2)) // (2 * fixed(caches[0].dim(1)))
    return rotate(raw, x, angles, heads, raw.flag("interleaved"))
