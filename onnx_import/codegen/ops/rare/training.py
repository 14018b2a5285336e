from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import emit_nodes, implements
from onnx_import.codegen.python.annotations import TENSOR
from onnx_import.codegen.python.expr import Expr, Var
from onnx_import.codegen.python.statements import Assign, With
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.nodes.rare.training import Gradient, OptimizerStep


@implements(OptimizerStep)
def optimizer_step(node: OptimizerStep, ctx: Context) -> Sequence[Expr]:
    function = ctx.helper(f"{node.optimizer.lower()}_step")
    call = function(*map(ctx.tensor, node.inputs), **dict(node.settings))
    return ctx.unpack(call, len(node.outputs))


@implements(Gradient)
def gradient(node: Gradient, ctx: Context) -> Sequence[Expr]:
    function, result = node.function, Var("result", TENSOR)
    with ctx.block() as body:
        for value, given in zip(function.inputs, node.point):
            ctx.bind(value, ctx.helper("differentiable")(ctx.tensor(given)))
        emit_nodes(function, ctx)
        ctx.emit(Assign(result, ctx.tensor(function.outputs[0])))
    ctx.emit(With(torch.enable_grad(), body))
    call = ctx.helper("gradients")(result, *map(ctx.tensor, function.inputs))
    return (
        [call[0]]
        if len(node.point) == 1
        else ctx.unpack(call, ["grad"] * len(node.point))
    )
