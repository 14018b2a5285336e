from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.rotary import MixSections


@implements(MixSections)
def mix_sections(node: MixSections, ctx: Context) -> Expr:
    return ctx.helper("mix_sections")(
        ctx.tensor(node.angles),
        sections=node.sections,
        interleaved=unless(node.interleaved, False),
    )
