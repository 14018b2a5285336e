from __future__ import annotations

import numpy

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Tabulate
from onnx_import.ir.nodes.ml.trees import TreeEnsemble


@implements(TreeEnsemble)
def tree_ensemble(node: TreeEnsemble, ctx: Context) -> Expr:
    forest, dtype = node.forest, node.x.dtype
    leaves, targets = node.values.shape
    init = ctx.helper("TreeEnsemble")(
        trees=len(forest.roots),
        nodes=len(forest.feature),
        leaves=leaves,
        targets=targets,
        depth=forest.depth,
        aggregate=unless(node.aggregate, "sum"),
        routes_nan=unless(forest.branches.shape[1] == 3, False),
        dtype=None if dtype is DType.FLOAT32 else torch_dtype(dtype),
    )
    tables = {
        "roots": forest.roots.astype(numpy.int32),
        "feature": forest.feature,
        "threshold": forest.threshold,
        "branches": forest.branches.astype(numpy.int32),
    }
    weights = {
        name: Weight(
            TensorData.of(table).made_from(node.splits.then(Tabulate(name))),
            is_buffer=True,
        )
        for name, table in tables.items()
    }
    layer = ctx.layer(init, "trees", **weights, values=node.values)
    assert layer is not None
    return layer(ctx.tensor(node.x))
