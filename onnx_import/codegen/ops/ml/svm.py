from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.nodes.ml.svm import CoupledProbabilities, Distance, PairwiseVotes


@implements(Distance)
def distance(node: Distance, ctx: Context) -> Expr:
    # By a matrix product, the distance between close points is mostly rounding error.
    result = torch.cdist(
        ctx.tensor(node.a),
        ctx.tensor(node.b),
        compute_mode="donot_use_mm_for_euclid_dist",
    )
    return result.square() if node.squared else result


@implements(PairwiseVotes)
def votes(node: PairwiseVotes, ctx: Context) -> Expr:
    return ctx.helper("pairwise_votes")(ctx.tensor(node.scores), node.classes)


@implements(CoupledProbabilities)
def probabilities(node: CoupledProbabilities, ctx: Context) -> Expr:
    return ctx.helper("couple_probabilities")(ctx.tensor(node.pairwise), node.classes)
