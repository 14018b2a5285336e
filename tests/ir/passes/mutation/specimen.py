"""A model in a form that is easy to change, with the inputs to try it on."""

import copy
import zlib

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.harness import graph_inputs, make_feeds
from tests.values import random_array


class Specimen:
    """Constants are arrays, and inputs are a type with a list of sizes and symbols."""

    def __init__(self, case):
        model = case.proto()
        graph = model.graph
        self.opsets = {entry.domain: entry.version for entry in model.opset_import}
        self.nodes = [copy.copy(node) for node in graph.node if not _literal(node)]
        self.outputs = [info.name for info in graph.output]
        literals = {node.output[0]: _literal(node) for node in graph.node}
        self.literals = {name for name, tensor in literals.items() if tensor}
        tensors = literals | {tensor.name: tensor for tensor in graph.initializer}
        self.constants = {k: numpy_helper.to_array(t) for k, t in tensors.items() if t}
        self.examples = make_feeds(model, case.inputs, case.sizes)[0]
        given = case.inputs[0] if isinstance(case.inputs, list) else case.inputs
        self.given = set(given)  # inputs whose values matter, such as indices
        self.shapes, self.sizes, self.unranked = {}, {}, set()
        for info in graph_inputs(model):
            dims = [d.dim_param or d.dim_value for d in info.type.tensor_type.shape.dim]
            self.shapes[info.name] = dims
            for dim, size in zip(dims, self.examples[info.name].shape):
                if isinstance(dim, str):
                    self.sizes[dim] = size
        self.special = {}  # by input, a number to put among its random ones

    def reads(self):
        """Each operand, as the node's position, the operand's position and its name."""
        for position, node in enumerate(self.nodes):
            yield from ((position, i, x) for i, x in enumerate(node.input) if x)

    def results(self):
        return [name for node in self.nodes for name in node.output if name]

    def fresh(self, stem):
        """A name that no value has yet."""
        return f"{stem}{len(self.nodes) + len(self.constants) + len(self.shapes)}"

    def add_literal(self, array):
        name = self.fresh("literal")
        self.constants[name] = np.asarray(array)
        self.literals.add(name)
        return name

    def add_input(self, example, shape=None):
        name = self.fresh("input")
        self.examples[name] = example
        self.shapes[name] = list(example.shape if shape is None else shape)
        return name

    def add_node(self, position, op_type, *operands):
        name = self.fresh("value")
        self.nodes.insert(position, helper.make_node(op_type, operands, [name]))
        return name

    def model(self):
        tensors = {k: numpy_helper.from_array(a, k) for k, a in self.constants.items()}
        literals = [
            helper.make_node("Constant", [], [name], value=tensors.pop(name))
            for name in sorted(self.literals)
        ]
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(self.examples[name].dtype),
                None if name in self.unranked else shape,
            )
            for name, shape in self.shapes.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        nodes = [*literals, *self.nodes]
        graph = helper.make_graph(nodes, "main", inputs, outputs, tensors.values())
        opsets = [helper.make_opsetid(*entry) for entry in self.opsets.items()]
        return helper.make_model(graph, ir_version=10, opset_imports=opsets)

    def feeds(self):
        """By their sizes: ordinary inputs, and those with a symbol at 1 or at 0."""
        trials = [self.sizes, dict.fromkeys(self.sizes, 1)]
        trials += [self.sizes | {name: n} for name in self.sizes for n in (1, 0)]
        return {
            str(sizes): {name: self._array(name, sizes) for name in self.shapes}
            for sizes in trials
        }

    def _array(self, name, sizes):
        shape = [sizes.get(dim, dim) for dim in self.shapes[name]]
        example = self.examples[name]
        if name in self.given:
            return np.resize(example, shape)
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        array = random_array(rng, example.dtype, shape)
        if name in self.special and array.size and array.dtype.kind == "f":
            array.flat[-1] = self.special[name]
        return array


def _literal(node):
    """The tensor of a Constant node."""
    if node.op_type != "Constant":
        return None
    value = helper.get_attribute_value(node.attribute[0])
    if isinstance(value, onnx.TensorProto):
        return value
    array = np.array(value)
    return numpy_helper.from_array(
        array.astype(np.float32) if array.dtype.kind == "f" else array
    )
