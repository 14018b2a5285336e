"""Choosing experts by their groups, as DeepSeek-V3 does."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class GroupRouter(Node):
    """The log of each chosen expert's score, and `fill` for the others."""

    scores: Value  # [tokens, experts]
    bias: Value  # takes part in the choice alone
    top_k: int
    groups: int
    top_groups: int
    top_in_group: int  # the scores whose sum ranks a group
    fill: float

    def infer(self) -> TensorType:
        counts = (self.top_k, self.groups, self.top_groups, self.top_in_group)
        experts = self.scores.dim(1)
        if min(counts) < 1 or (isinstance(experts, int) and experts % self.groups):
            raise InvalidModelError(f"its counts do not fit {self.scores!r}")
        return TensorType(self.scores.dtype, self.scores.shape)


@builder("MoEGroupRouter", domain=DOMAIN)
def group_router(raw: RawNode) -> list[Value | None]:
    x, bias, weight = raw.input(0), raw.input(1), raw.optional(2)
    logits = raw.op("Cast", raw.op("Flatten", x, axis=-1), to=DType.FLOAT32)
    if weight is not None:
        logits = raw.op(
            "Gemm", logits, raw.op("Cast", weight, to=logits.dtype), transB=1
        )
    scores = raw.op("Sigmoid", logits)
    router = GroupRouter(
        scores=scores,
        bias=bias,
        top_k=raw.int("top_k"),
        groups=raw.int("n_group", 1),
        top_groups=raw.int("topk_group", 1),
        top_in_group=raw.int("group_topk", 2),
        fill=raw.float("router_sentinel", -10000.0),
    )
    if raw.has_output(0):
        return [raw.op("Cast", raw.add(router), to=x.dtype)]
    return [None, raw.op("Add", scores, bias), scores]
