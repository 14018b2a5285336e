from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.symbols import F, nn
from onnx_import.ir.nodes.microsoft.position_bias import RelativePositionBias


@implements(RelativePositionBias)
def relative_position_bias(node: RelativePositionBias, ctx: Context) -> Expr:
    table = node.table
    call = ctx.helper("relative_position_buckets")(
        ctx.int(node.queries),
        ctx.int(node.keys),
        num_buckets=table.dim(0),
        max_distance=node.max_distance,
        bidirectional=node.bidirectional,
        device=ctx.device,
    )
    buckets = ctx.let(call, "buckets")
    init = nn.Embedding(table.dim(0), table.dim(1))
    if layer := ctx.layer(init, "relative_attention_bias", weight=table):
        bias = layer(buckets)
    else:
        bias = F.embedding(buckets, ctx.tensor(table))
    return bias.permute(2, 0, 1).unsqueeze(0)
