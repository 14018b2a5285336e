"""Operands for quantized test cases."""

import numpy as np
from onnx import helper, numpy_helper

from tests.harness import Case, make_feeds, session


def codes(dtype, *shape):
    """Random integers over the type's range.

    int8 gets half of it, since onnxruntime's AVX2 kernels saturate beyond that.
    """
    low, high = {"uint8": (0, 256), "int8": (-64, 64), "int32": (-999, 999)}[dtype]
    return np.random.default_rng([*shape, 1]).integers(low, high, shape).astype(dtype)


def scales(*shape, size=0.02):
    rng = np.random.default_rng([*shape, 2])
    return rng.uniform(size / 2, size, shape).astype(np.float32)


def at_run_time(case):
    """The same case, with its weights fed as inputs."""
    model = case.proto()
    feed = make_feeds(model, case.inputs)[0]
    expected = session(model).run(None, feed)
    for tensor in model.graph.initializer:
        info = helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        model.graph.input.append(info)
        feed[tensor.name] = numpy_helper.to_array(tensor)
    del model.graph.initializer[:]
    return Case(
        case.name, model, inputs=feed, expected=expected, tolerance=case.tolerance
    )
