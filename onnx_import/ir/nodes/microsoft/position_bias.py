"""T5's bias for the distance between a query and a key."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class RelativePositionBias(Node):
    table: Value  # [buckets, heads]
    queries: Value  # how many
    keys: Value
    max_distance: int
    bidirectional: bool

    @property
    def gives_new_tensor(self) -> bool:
        return True

    def infer(self) -> TensorType:
        lengths = (x.dims[0] if x.dims else None for x in (self.queries, self.keys))
        return TensorType(self.table.dtype, (1, self.table.dim(1), *lengths))


@builder("RelativePositionBias", domain="com.microsoft")
def relative_position_bias(raw: RawNode) -> RelativePositionBias:
    table, bidirectional = raw.input(0), raw.flag("is_bidirectional")
    if table.static_shape is None or table.rank != 2:
        raise UnsupportedError("its table must be a matrix of a fixed shape")
    buckets, heads = table.static_shape
    exact, max_distance = (
        buckets // (4 if bidirectional else 2),
        raw.int("max_distance"),
    )
    if not 0 < exact < max_distance:
        raise InvalidModelError(f"{buckets} buckets do not fit distance {max_distance}")
    # Despite its shape, the table is stored one head after the other.
    if table.data is None:
        table = raw.op(
            "Transpose", raw.op("Reshape", table, constant([heads, buckets]))
        )
    else:
        data = table.data.reshape((heads, buckets)).transpose()
        table = Value.of(data, table.name, table.role)
    return RelativePositionBias(
        table=table,
        queries=raw.op("Cast", raw.input(1), to=DType.INT64),
        keys=raw.op("Cast", raw.input(2), to=DType.INT64),
        max_distance=max_distance,
        bidirectional=bidirectional,
    )
