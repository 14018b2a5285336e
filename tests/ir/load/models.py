"""Small models for the tests of reading and editing."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def parse(graph, opset=18, imports="", **weights):
    """A model from ONNX text. A weight is an array, or the shape of a random one."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}{imports}]> {graph}'
    )
    for name, weight in weights.items():
        if isinstance(weight, tuple):
            weight = random(*weight)
        model.graph.initializer.append(numpy_helper.from_array(np.array(weight), name))
    return model


def dense():
    return parse(
        """net (float[batch, 4] x) => (float[batch, 2, 3] y) {
            product = MatMul(x, w)
            biased = Add(product, b)
            hidden = Relu(biased)
            y = Reshape(hidden, target)
        }""",
        w=(4, 6),
        b=(6,),
        target=[-1, 2, 3],
    )


def save(model, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def externalise(tensor, location, **extent):
    """Point the tensor at a side file; returns the bytes that belong there."""
    data = tensor.raw_data
    tensor.ClearField("raw_data")
    tensor.data_location = tensor.EXTERNAL
    for key, value in {"location": location, **extent}.items():
        tensor.external_data.add(key=key, value=str(value))
    return data


def with_functions(bodies):
    """A model that calls f0. `bodies` lists, for each function, the ones it calls."""
    model = parse(
        "g (float x) => (float y) { y = local.f0(x) }", imports=', "local": 1'
    )
    for index, callees in enumerate(bodies):
        nodes = [helper.make_node("Relu", ["x"], ["v0"])] + [
            helper.make_node(f"f{callee}", [f"v{i}"], [f"v{i + 1}"], domain="local")
            for i, callee in enumerate(callees)
        ]
        function = ("local", f"f{index}", ["x"], nodes[-1].output, nodes)
        model.functions.append(helper.make_function(*function, model.opset_import))
    return model


def run(model, **inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, inputs)
