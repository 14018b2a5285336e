"""Give layers the biases that exporters write as operators of their own."""

from __future__ import annotations

from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


@RULES.on("Add")
def linear_bias(node: Binary, rewriter: Rewriter) -> Replacement:
    for product, bias in ((node.a, node.b), (node.b, node.a)):
        layer = rewriter.local(product)
        if isinstance(layer, Linear) and layer.bias is None and bias.data:
            if bias.shape == (layer.weight.dim(int(not layer.transposed)),):
                rewriter.absorb([layer])
                return layer.replace(bias=bias)
    return None
