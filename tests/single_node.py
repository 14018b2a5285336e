"""Cases of one com.microsoft node, from its operands."""

import numpy as np
import torch
from onnx import helper, numpy_helper
from torch.utils._pytree import tree_leaves

import onnx_import
from onnx_import.output.torch_values import to_torch
from tests.harness import Case, session


def node_case(
    name, op, operands, outputs="y", *, stored=(), expected=None, **attributes
):
    """`operands` maps names to arrays, shapes for random floats, or None, in order.

    Those named in `stored` are initializers. `skip` makes operands to leave out.
    """
    rng = np.random.default_rng(0)
    arrays = {
        key: rng.standard_normal(x, "f") if isinstance(x, tuple) else np.asarray(x)
        for key, x in operands.items()
        if x is not None
    }
    inputs = {key: x for key, x in arrays.items() if key not in stored}
    names = [key if key in arrays else "" for key in operands]
    results = outputs.split(", ")
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain="com.microsoft", **attributes)],
        "main",
        [
            helper.make_tensor_value_info(
                key, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
            )
            for key, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(key) for key in results],
        [numpy_helper.from_array(x, key) for key, x in arrays.items() if key in stored],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets)
    return Case(name, model, inputs=[inputs], expected=expected)


def skip(*names):
    return dict.fromkeys(names)


def onnxruntime_results(case):
    return session(case.proto()).run(None, case.inputs[0])


def assert_native(case):
    """It is one graph for torch.export, and gradients reach its weights and first input."""
    module = onnx_import.load(case.proto())
    inputs = [to_torch(x) for x in case.inputs[0].values()]
    exported = torch.export.export(module, tuple(inputs)).module()
    torch.testing.assert_close(exported(*inputs), module(*inputs))
    inputs[0].requires_grad_()
    tree_leaves(module(*inputs))[0].square().sum().backward()
    assert all(x.grad.any() for x in [inputs[0], *module.parameters()])
