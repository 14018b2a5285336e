"""Operands and probes for quantized test cases."""

import numpy as np
from onnx import helper, numpy_helper
from torch.utils._python_dispatch import TorchDispatchMode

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


def four_bit_product(outputs, operands="", level=0):
    """The text of a MatMulNBits of `x` with 128 features, and its two weights."""
    node = f"""com.microsoft.MatMulNBits<K=128, N={outputs}, bits=4, block_size=32,
        accuracy_level={level}>(x, w, s{operands})"""
    return node, {"w": codes("uint8", outputs, 4, 16), "s": scales(outputs, 4)}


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


class Calls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.namespaces = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.namespaces.add(func.namespace)
        return func(*args, **(kwargs or {}))


def uses_kernel(layer, x):
    with Calls() as calls:
        layer(x)
    return "model" in calls.namespaces
