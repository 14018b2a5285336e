"""One short case gives a snapshot of the code and a check against onnxruntime."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import onnx_import
from onnx_import.codegen.program import translate_graphs
from onnx_import.codegen.translation import Part
from onnx_import.convert import prepare, prepare_parts, translate
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.passes import simplify
from onnx_import.ir.reader.build import build_graph
from onnx_import.options import Options
from onnx_import.output.torch_values import to_torch
from tests.values import assert_same, random_array

DOMAINS = {"ai.onnx.ml": 3, "com.microsoft": 1, "ai.onnx.preview": 1, "local": 1}
DOMAINS["ai.onnx.preview.training"] = 1


@dataclass
class Case:
    """A model as ONNX text or a ModelProto. In text, the header and graph name are optional.

    weights: initializers by name, each an array, or a shape to fill with random floats.
    inputs: values by name, or a list of such feeds. Missing inputs are random, and each
        named dimension is tried at two sizes unless `sizes` lists the ones to use.
    expected: the outputs, or a function of the inputs, where onnxruntime cannot run it.
    """

    name: str
    model: str | onnx.ModelProto
    opset: int = 21
    weights: dict = field(default_factory=dict)
    inputs: dict | list = field(default_factory=dict)
    sizes: list | None = None
    expected: object = None
    tolerance: float = 1e-5

    def proto(self):
        if isinstance(self.model, onnx.ModelProto):
            return self.model
        return parse(self.model, self.opset, self.weights)


def each(*cases):
    """Parametrize a test over `case`."""
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def cases_of(module):
    """Every case that a test in this module is parametrized with."""
    tests = [test for name, test in vars(module).items() if name.startswith("test_")]
    marks = [mark for test in tests for mark in getattr(test, "pytestmark", ())]
    for mark in marks:
        for row in mark.args[1] if mark.name == "parametrize" else ():
            values = getattr(row, "values", row) if isinstance(row, tuple) else [row]
            yield from (value for value in values if isinstance(value, Case))


def parse(text, opset=21, weights=None):
    text = text.strip()
    if not text.startswith("<"):
        used = {d: v for d, v in DOMAINS.items() if re.search(rf"{d}\.[A-Z]", text)}
        imports = ", ".join(f'"{d}": {v}' for d, v in {"": opset, **used}.items())
        text = f"<ir_version: 10, opset_import: [{imports}]> {'main ' * (text[0] == '(')}{text}"
    model = onnx.parser.parse_model(text)
    rng = np.random.default_rng(1)
    for name, value in (weights or {}).items():
        if isinstance(value, tuple):
            value = rng.standard_normal(value).astype(np.float32)
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(np.asarray(value), name)
        )
    return model


def graph_inputs(model):
    initializers = {tensor.name for tensor in model.graph.initializer}
    return [info for info in model.graph.input if info.name not in initializers]


def make_feeds(model, inputs=None, sizes=None):
    """Complete the given inputs with seeded random ones."""
    rng = np.random.default_rng(0)
    given = inputs if isinstance(inputs, list) else [inputs or {}] * len(sizes or "12")
    feeds = []
    for turn, values in enumerate(given):
        named = dict(sizes[turn]) if sizes else {}
        feed = {}
        for info in graph_inputs(model):
            tensor = info.type.tensor_type
            dtype = tensor.elem_type and onnx.helper.tensor_dtype_to_np_dtype(
                tensor.elem_type
            )
            if info.name in values:
                value = values[info.name]
                feed[info.name] = (
                    np.asarray(value, dtype) if tensor.elem_type else value
                )
                continue
            shape = [
                named.setdefault(dim.dim_param, 2 + len(named) + 3 * turn)
                if dim.dim_param
                else dim.dim_value
                for dim in tensor.shape.dim
            ]
            feed[info.name] = random_array(rng, dtype, shape)
        feeds.append(feed)
    return feeds


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def source_of(model, **options):
    settings = Options(**options)
    return translate(prepare_parts(model, settings), settings).source


def assert_matches(model, feeds=None, *, expected=None, tolerance=1e-5, **options):
    """Check values, shapes, dtypes and inferred types; return the module."""
    module = onnx_import.load(model, **options)
    oracle = session(model) if expected is None else None
    settings = Options(nchwc_block=options.get("nchwc_block"))
    inferred = build_graph(prepare(model, settings)).outputs
    for feed in make_feeds(model) if feeds is None else feeds:
        if oracle:
            wanted = oracle.run(None, feed)
        else:
            wanted = expected(*feed.values()) if callable(expected) else expected
        arguments = [to_torch(value) for value in feed.values()]
        with torch.no_grad():
            result = module(*arguments)
        assert_same([result] if len(inferred) == 1 else result, list(wanted), tolerance)
        assert_same(arguments, list(feed.values()), 0)
        _assert_types_hold(inferred, wanted)
    return module


def _assert_types_hold(values, arrays):
    """Later nodes trust the inferred sizes, so a wrong one is a wrong result in waiting."""
    seen = {}
    for value, array in zip(values, arrays):
        if isinstance(value.type, TensorType) and value.shape is not None:
            shape = tuple(
                dim if isinstance(dim, int) else seen.setdefault(dim, size)
                for dim, size in zip(value.shape, np.shape(array), strict=True)
            )
            assert shape == np.shape(array), f"inferred {value!r}"


def check(case, snapshot=None):
    """Compare the numbers; with `snapshot`, lock the code too."""
    model = case.proto()
    feeds = make_feeds(model, case.inputs, case.sizes)
    module = assert_matches(
        model, feeds, expected=case.expected, tolerance=case.tolerance
    )
    if snapshot is not None:
        assert snapshot_of(model) == snapshot
    return module


def snapshot_of(model, **options):
    """The source, under a line that names the types of the nodes that it came from."""
    settings = Options(**options)
    file = prepare(model, settings)
    simplify(graph := build_graph(file), fuse=settings.fuse)
    source = without_loading(
        translate_graphs([Part(graph, file.name)], settings).source
    )
    kinds = sorted({type(node).__name__ for node in graph.walk()})
    return " ".join(["# Nodes:", *kinds]) + f"\n{source}"


def without_loading(source):
    """Leave out `from_pretrained`, which is the same in every file."""
    source = source[: source.rindex("\n    @classmethod\n")]
    source = re.sub(r"class SkipInit\(.*?\n\n\n", "", source, flags=re.DOTALL)
    unused = ["Path", "safe_open", "TorchFunctionMode"]
    if len(re.findall(r"\bAny\b", source)) == 1:
        source = source.replace("from typing import Any, ", "from typing import ")
        unused.append("Any")
    source = re.sub(rf"from \S+ import ({'|'.join(unused)})\n", "", source)
    if not re.search(r"(?<!import )(?<![\w.])torch\.", source):
        source = source.replace("import torch\n", "")
    return source.replace('\n"""\n\n\n', '\n"""\n\n', 1)


def run_python(code, **environment):
    """The output of `code` in a fresh interpreter."""
    command = [sys.executable, "-c", code]
    run = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def assert_trains(module, case):
    """A gradient reaches every parameter, of which there must be one."""
    feed = make_feeds(case.proto(), case.inputs, case.sizes)[0]
    results = torch.utils._pytree.tree_leaves(module(*map(to_torch, feed.values())))
    sum(x.square().sum() for x in results if x.is_floating_point()).backward()
    gradients = [parameter.grad for parameter in module.parameters()]
    assert gradients and all(g is not None and g.any() for g in gradients)


def results_of(case):
    """For `expected`: what onnxruntime gives for another case with the same inputs."""
    model = case.proto()
    names = [info.name for info in graph_inputs(model)]
    return lambda *inputs: session(model).run(None, dict(zip(names, inputs)))
