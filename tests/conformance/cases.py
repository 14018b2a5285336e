"""ONNX's node cases, and the variations that are made from them."""

import copy
import functools
import re
import warnings
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from onnx import defs, helper, numpy_helper
from onnx.backend.test.loader import load_model_tests

from tests.values import plain

RANDOM = re.compile(r"bernoulli|training_dropout(?!_zero_ratio)")


@dataclass
class Example:
    name: str
    model: onnx.ModelProto
    feed: dict
    expected: list
    is_relabelled: bool = False  # `expected` is from another version

    @property
    def node(self):
        return self.model.graph.node[0]


@functools.cache
def node_cases():
    with warnings.catch_warnings(action="ignore"):
        return load_model_tests(kind="node")


@functools.cache
def single_node_examples():
    """The cases that have one node and one right answer."""
    examples = []
    for case in node_cases():
        name, (inputs, outputs) = case.name.removeprefix("test_"), case.data_sets[0]
        is_single = len(case.model.graph.node) == 1 and "_expanded" not in name
        if is_single and not RANDOM.match(name):
            feed = {i.name: plain(x) for i, x in zip(case.model.graph.input, inputs)}
            examples.append(Example(name, case.model, feed, list(map(plain, outputs))))
    return examples


def named_param(value, name, expected_failures):
    """A test's parameter. `expected_failures` maps patterns of names to reasons."""
    marks = [
        pytest.mark.xfail(reason=reason, strict=True)
        for pattern, reason in expected_failures.items()
        if re.fullmatch(pattern, name)
    ]
    return pytest.param(value, id=name, marks=marks)


def take_input(example, name):
    """Remove an input from the graph and the feed, and return its value."""
    inputs = example.model.graph.input
    inputs.remove(next(info for info in inputs if info.name == name))
    return example.feed.pop(name)


def with_initializers(example, names=None):
    """The example with these tensors, or all but the first, stored in the model."""
    tensors = [n for n, x in example.feed.items() if isinstance(x, np.ndarray)]
    names = names or [name for name in tensors if name != next(iter(example.feed))]
    if not names:
        return None
    example = copy.deepcopy(example)
    example.model.ir_version = max(example.model.ir_version, 4)
    for name in names:
        tensor = numpy_helper.from_array(take_input(example, name), name)
        example.model.graph.initializer.append(tensor)
    return example


def at_version(example, schema):
    """The example under another schema of its operator, if that can express it."""
    example = copy.deepcopy(example)
    model, node = example.model, example.node
    (opset,) = (o for o in model.opset_import if o.domain == node.domain)
    own = defs.get_schema(node.op_type, opset.version, node.domain)
    opset.version = schema.since_version
    example.is_relabelled = own.since_version != schema.since_version
    for formal, name in reversed(list(zip(own.inputs, node.input))):
        attribute = schema.attributes.get(formal.name.lower())
        if name and attribute and name == node.input[-1]:
            value = take_input(example, node.input.pop())
            is_list = attribute.type.name.endswith("S")
            if value.size == 0 or (value.size > 1 and not is_list):
                return None
            value = value.ravel().tolist() if is_list else value.item()
            node.attribute.append(helper.make_attribute(attribute.name, value))
    if not all(_is_described(entry, schema) for entry in node.attribute):
        return None
    if "consumed_inputs" in schema.attributes:
        node.attribute.append(helper.make_attribute("consumed_inputs", [0]))
    if schema.deprecated:  # which the checker refuses
        return example
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return None
    return example


def _is_described(attribute, schema):
    """The checker lets through a choice, such as a reduction, that came only later."""
    entry = schema.attributes.get(attribute.name)
    return entry is not None and (
        attribute.name != "reduction" or attribute.s.decode() in entry.description
    )
