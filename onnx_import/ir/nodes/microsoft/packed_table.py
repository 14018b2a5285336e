"""An embedding table in GGUF's block formats."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import require_rank
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
from onnx_import.ir.nodes.rare.packing import GGUF_BLOCKS
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

_FORMATS = {
    **{2: "q4_0", 6: "q5_0", 8: "q8_0", 13: "q5_k", 14: "q6_k"},
    **{20: "iq4_nl", 23: "iq4_xs", 42: "q2_0"},
}


class DecodeRows(Node):
    """The last axis holds whole blocks of bytes, and then `width` numbers."""

    rows: Value
    format: str
    width: int
    dtype: DType

    def infer(self) -> TensorType:
        shape = self.rows.shape
        return tensor_type(self.dtype, shape and [*shape[:-1], self.width])


@builder("GatherPacked", domain=DOMAIN)
def gather_packed(raw: RawNode) -> DecodeRows:
    """Limits: Q2_0, Q4_0, Q5_0, Q8_0, Q5_K, Q6_K, IQ4_NL and IQ4_XS."""
    table, indices = require_rank(raw.input(0), 2, 2), raw.input(1)
    number, width = raw.int("packed_type"), raw.int("K")
    if number not in _FORMATS:
        raise UnsupportedError(f"packed_type={number} is not supported")
    elements, size = GGUF_BLOCKS[_FORMATS[number]]
    if width < 1 or width % elements or table.dim(1) != width // elements * size:
        raise InvalidModelError(f"the rows of {table!r} do not hold {width} numbers")
    first, end = (constant(index, indices.dtype) for index in (0, table.dim(0)))
    inside = raw.op("Less", indices, end)
    indices = raw.op("Where", inside, raw.op("Clip", indices, first), first)
    return DecodeRows(
        rows=raw.op("Gather", table, indices),
        format=_FORMATS[number],
        width=width,
        dtype=raw.dtype("output_dtype", DType.BFLOAT16),
    )
