from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.routing import GroupRouter


@implements(GroupRouter)
def group_router(node: GroupRouter, ctx: Context) -> Expr:
    return ctx.helper("route_by_groups")(
        ctx.tensor(node.scores),
        ctx.tensor(node.bias),
        top_k=node.top_k,
        groups=node.groups,
        top_groups=node.top_groups,
        top_in_group=unless(node.top_in_group, 2),
        fill=unless(node.fill, -10000),
    )
