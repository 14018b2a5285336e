"""ONNX's node cases through the eager functions, and the same calls traced."""

import inspect
import re
from collections import defaultdict

import onnx
import pytest
from onnx import defs, helper

import onnx_import
from onnx_import import ops
from onnx_import.ir.core.dtypes import DType
from onnx_import.output.torch_values import to_torch
from tests.conformance.cases import single_node_examples
from tests.conformance.test_backend import EXPECTED_FAILURES
from tests.values import assert_same

MOST_EXAMPLES = 3
TOLERANCE = 1e-3  # as in ONNX's runner: some cases give only four decimals


def is_callable(example):
    """Whether a function can express it: the newest version, and no subgraph."""
    node = example.node
    if node.domain not in ("", "ai.onnx.ml") or not hasattr(ops, node.op_type):
        return False
    opset = next(
        o.version for o in example.model.opset_import if o.domain == node.domain
    )
    newest = defs.get_schema(node.op_type, domain=node.domain)
    own = defs.get_schema(node.op_type, opset, node.domain)
    has_body = any(attribute.HasField("g") for attribute in node.attribute)
    return own.since_version == newest.since_version and not has_body


def by_operator():
    found = defaultdict(list)
    for example in filter(is_callable, single_node_examples()):
        if not any(re.fullmatch(known, example.name) for known in EXPECTED_FAILURES):
            found[example.node.op_type].append(example)
    return found


EXAMPLES = by_operator()


def operand(value):
    """Sub-byte types stay numpy arrays, since torch cannot tell them from bytes."""
    is_narrow = hasattr(value, "dtype") and DType.of(value.dtype).bits < 8
    return value if is_narrow else to_torch(value)


def check_example(example):
    node = example.node
    function = getattr(ops, node.op_type)
    keywords = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    if "outputs" in inspect.signature(function).parameters:
        keywords["outputs"] = len(node.output)
    inputs = [operand(example.feed[name]) if name else None for name in node.input]
    result = function(*inputs, **keywords)
    results = result if isinstance(result, tuple) else [result]
    assert_same(
        [x for x, name in zip(results, node.output) if name],
        example.expected,
        TOLERANCE,
    )

    model = onnx_import.trace(lambda *x: function(*x, **keywords), *inputs)
    ranked = (o.type.tensor_type.HasField("shape") for o in model.graph.output)
    if all(ranked):  # the checker wants a rank for every output
        # ONNX's inference fails on this operator's default axes.
        is_inferable = node.op_type != "MeanVarianceNormalization"
        onnx.checker.check_model(model, full_check=is_inferable)


@pytest.mark.parametrize("op_type", sorted(EXAMPLES))
def test_node_cases(op_type):
    examples = EXAMPLES[op_type]
    for example in examples[:: -(-len(examples) // MOST_EXAMPLES)]:
        print(example.name)
        check_example(example)
