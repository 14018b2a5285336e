"""Seeded damage to one node of a valid model: its attributes, operands and outputs."""

import copy
import functools
import importlib
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
from onnx import AttributeProto, TensorProto, defs, helper, numpy_helper

from onnx_import.convert import prepare, translate
from onnx_import.errors import InternalError, OnnxImportError
from onnx_import.ir.load.protos import all_nodes
from onnx_import.options import Options
from tests.conformance.cases import single_node_examples, with_initializers
from tests.harness import cases_of

NUMBERS = [0, 0, 1, 1, -1, -1, 2, 3, -2, 5, -9, 64, 2**31, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 0.5, 3.0, 1e30, math.inf, math.nan]
SIZES = [0, 1, 1, 2, 3, 7, "n", "m"]
DTYPES = [
    getattr(TensorProto, name)
    for name in "FLOAT DOUBLE FLOAT16 INT64 INT32 UINT8 UINT64 BOOL STRING".split()
]
MAX_MODEL_BYTES = 100_000


@functools.cache
def models():
    """Valid models by the operators in them: ONNX's node cases, and our own."""
    found = [example.model for example in single_node_examples()]
    stored = map(with_initializers, single_node_examples())
    found += [example.model for example in stored if example]
    tests = Path(__file__).parents[2]
    for path in sorted(
        [*tests.glob("codegen/*/test_*"), *tests.glob("ir/passes/test_*")]
    ):
        name = ".".join(path.relative_to(tests.parent).with_suffix("").parts)
        found += [case.proto() for case in cases_of(importlib.import_module(name))]
    by_operator = defaultdict(list)
    for model in found:
        if model.ByteSize() < MAX_MODEL_BYTES:
            for op_type in sorted({node.op_type for node in all_nodes(model)}):
                by_operator[op_type].append(model)
    return dict(sorted(by_operator.items()))


def damaged(op_type, rng):
    model = copy.deepcopy(rng.choice(models()[op_type]))
    node = rng.choice([n for n in all_nodes(model) if n.op_type == op_type])
    for _ in range(rng.choice([1, 1, 2])):
        rng.choice(_KINDS)(model, node, rng)
    return model


def converts(model):
    """Whether it becomes code that compiles, or is refused. A bug raises an error."""
    try:
        translation = translate(prepare(model, Options()), Options())
    except InternalError:
        raise
    except OnnxImportError:
        return False
    compile(translation.source, "model.py", "exec")
    return True


def _changed(items, new, rng):
    """A list with another length, or with one other item."""
    items, index = list(items), rng.randint(0, max(len(items) - 1, 0))
    match rng.randrange(6):
        case 0:
            return []
        case 1:
            return items[:index] + items[index + 1 :]
        case 2:
            return [*items[:index], new, *items[index:]]
    return [*items[:index], new, *items[index + 1 :]]


def _attribute(model, node, rng):
    choices = {attribute.name: attribute.type for attribute in node.attribute}
    if defs.has(node.op_type, node.domain):
        known = defs.get_schema(node.op_type, node.domain).attributes
        choices = {name: known[name].type.value for name in sorted(known)} | choices
    if not choices:
        return _shape(model, node, rng)
    name, kind = rng.choice(list(choices.items()))
    attribute = next((a for a in node.attribute if a.name == name), None)
    if attribute and rng.random() < 0.2:
        return node.attribute.remove(attribute)
    attribute = attribute or node.attribute.add(name=name, type=kind)
    match kind:
        case AttributeProto.INT:
            attribute.i = rng.choice(NUMBERS)
        case AttributeProto.FLOAT:
            attribute.f = rng.choice(FLOATS)
        case AttributeProto.STRING:
            attribute.s = bytes(_changed(attribute.s, rng.choice(b"a.,->"), rng))
        case AttributeProto.INTS:
            attribute.ints[:] = _changed(attribute.ints, rng.choice(NUMBERS), rng)
        case AttributeProto.FLOATS:
            attribute.floats[:] = _changed(attribute.floats, rng.choice(FLOATS), rng)
        case AttributeProto.STRINGS:
            attribute.strings[:] = _changed(attribute.strings, b"a", rng)
        case AttributeProto.TENSOR if attribute.HasField("t"):
            attribute.t.CopyFrom(_other_tensor(attribute.t, rng))
        case AttributeProto.GRAPH:
            if infos := rng.choice([attribute.g.input, attribute.g.output]):
                del infos[rng.randrange(len(infos))]


def _other_tensor(tensor, rng):
    array = numpy_helper.to_array(tensor)
    shape, dtype = array.shape, array.dtype
    match rng.randrange(4):
        case 0:
            shape = _changed(shape, rng.choice([0, 1, 2, 3]), rng)
        case 1 if dtype.kind != "O":
            dtype = np.dtype(rng.choice([np.float32, np.int64, np.uint8, np.bool_]))
        case _ if array.size and dtype.kind in "if":
            array = array.copy()
            number = rng.choice(FLOATS if dtype.kind == "f" else NUMBERS)
            array.flat[rng.randrange(array.size)] = np.array(number).astype(dtype)
    array = np.resize(array, shape) if array.size or dtype.kind != "O" else array
    return numpy_helper.from_array(array.astype(dtype), tensor.name)


def _constant(model, node, rng):
    if tensors := [t for t in model.graph.initializer if t.name in node.input]:
        tensor = rng.choice(tensors)
        tensor.CopyFrom(_other_tensor(tensor, rng))
    else:
        _stored_input(model, node, rng)


def _inputs(model, node):
    """The graph's tensor inputs: those that the node reads, if it reads any."""
    infos = [info for info in model.graph.input if info.type.HasField("tensor_type")]
    return [info for info in infos if info.name in node.input] or infos


def _stored_input(model, node, rng):
    """Constants take other paths, since they fold."""
    for info in _inputs(model, node):
        tensor = info.type.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        if dtype.kind != "O" and rng.random() < 0.7:
            array = np.ones([dim.dim_value for dim in tensor.shape.dim], dtype)
            value = _other_tensor(numpy_helper.from_array(array), rng)
            source = helper.make_node("Constant", [], [info.name], value=value)
            model.graph.node.insert(0, source)
            model.graph.input.remove(info)


def _shape(model, node, rng):
    if infos := _inputs(model, node):
        tensor = rng.choice(infos).type.tensor_type
        sizes = [dim.dim_param or dim.dim_value for dim in tensor.shape.dim]
        shape = _changed(sizes, rng.choice(SIZES), rng) if rng.random() < 0.9 else None
        tensor.CopyFrom(
            helper.make_tensor_type_proto(tensor.elem_type, shape).tensor_type
        )


def _type(model, node, rng):
    infos, dtype = _inputs(model, node), rng.choice(DTYPES)
    if not infos:
        return
    info = rng.choice(infos)
    match rng.randrange(5):
        case 0:
            wrap = [helper.make_sequence_type_proto, helper.make_optional_type_proto]
            info.type.CopyFrom(rng.choice(wrap)(copy.deepcopy(info.type)))
        case 1:
            info.type.tensor_type.elem_type = dtype
        case _:
            old = info.type.tensor_type.elem_type
            for tensor in (each.type.tensor_type for each in infos):
                if tensor.elem_type == old:
                    tensor.elem_type = dtype


def _arity(model, node, rng):
    if rng.random() < 0.7:
        names = ["", *node.input, *(info.name for info in model.graph.input)]
        node.input[:] = _changed(node.input, rng.choice(names), rng)
        return
    before = set(node.output)
    node.output[:] = _changed(node.output, rng.choice(["", "extra"]), rng)
    if node in model.graph.node:
        for info in [info for info in model.graph.output if info.name in before]:
            model.graph.output.remove(info)
        for name in filter(None, node.output):
            model.graph.output.add(name=name)


def _opset(model, node, rng):
    for opset in model.opset_import:
        if opset.domain == node.domain:
            opset.version = rng.randint(1, opset.version)


_KINDS = [
    _attribute,
    _attribute,
    _shape,
    _shape,
    _constant,
    _constant,
    _type,
    _arity,
    _opset,
]
