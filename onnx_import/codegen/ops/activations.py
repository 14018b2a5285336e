from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.arithmetic import fitting_scalar
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    binary,
    unless,
)
from onnx_import.codegen.python.symbols import F, nn, torch
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.nodes.activations import (
    Clip,
    Gelu,
    HardSigmoid,
    PRelu,
    Rectifier,
    Selu,
    Shrink,
    Swish,
)

_STANDARD_SELU = (1.6732632, 1.050701)


@implements(Clip)
def clip(node: Clip, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    bounds = {side: v for side, v in (("min", node.min), ("max", node.max)) if v}
    numbers = {
        side: fitting_scalar(v, ctx) for side, v in bounds.items() if ctx.is_number(v)
    }
    if len(numbers) == 2:
        return F.relu6(x) if node.is_relu6 else x.clamp(*numbers.values())
    if not numbers:
        return x.clamp(**{side: ctx.tensor(bound) for side, bound in bounds.items()})
    for side, bound in bounds.items():  # one call cannot mix a number and a tensor
        x = x.clamp(**{side: numbers.get(side) or ctx.tensor(bound)})
    return x


@implements(Gelu)
def gelu(node: Gelu, ctx: Context) -> Expr:
    return F.gelu(ctx.tensor(node.x), approximate=unless(node.approximate, "none"))


@implements(Swish)
def swish(node: Swish, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    return F.silu(x) if node.alpha == 1 else x * torch.sigmoid(node.alpha * x)


@implements(Rectifier)
def rectifier(node: Rectifier, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.op == "LeakyRelu":
        return F.leaky_relu(x, negative_slope=unless(node.alpha, 0.01))
    if node.op == "ThresholdedRelu":  # unlike F.threshold, this turns NaN into 0
        return torch.where(binary(x, ">", node.alpha), x, 0)
    return getattr(F, node.op.lower())(x, alpha=unless(node.alpha, 1))


@implements(Selu)
def selu(node: Selu, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if (node.alpha, node.gamma) == _STANDARD_SELU:
        return F.selu(x)
    return node.gamma * F.elu(x, alpha=unless(node.alpha, 1))


@implements(HardSigmoid)
def hard_sigmoid(node: HardSigmoid, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.is_standard:
        return F.hardsigmoid(x)
    return (node.alpha * x + node.beta).clamp(0, 1)


@implements(Shrink)
def shrink(node: Shrink, ctx: Context) -> Expr:
    x, threshold = ctx.tensor(node.x), node.threshold
    above = torch.where(binary(x, ">", threshold), x - node.bias, 0)
    return torch.where(binary(x, "<", -threshold), x + node.bias, above)


@implements(PRelu)
def prelu(node: PRelu, ctx: Context) -> Expr:
    x, slope = ctx.tensor(node.x), node.slope
    if not (node.per_channel and slope.dtype.is_float):
        return torch.where(binary(x, "<", 0), x * ctx.tensor(slope), x)
    if data := slope.data:
        stored = Weight.of(slope)
        if len(data.shape) != 1:
            flat = data.reshape((data.size,))
            stored = Weight(flat, slope, lambda weight: weight.reshape(data.shape))
        init = nn.PReLU(num_parameters=unless(data.size, 1))
        if layer := ctx.layer(init, "prelu", weight=stored):
            return layer(x)
    weight = ctx.tensor(slope)
    return F.prelu(x, weight if slope.rank == 1 else weight.flatten())
