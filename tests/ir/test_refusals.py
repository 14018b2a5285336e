"""Refusals help someone who has nothing but the file."""

import re
import shlex
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import onnx_import
from onnx_import.errors import InvalidModelError, OnnxImportError, UnsupportedError
from onnx_import.output import import_source
from tests.harness import assert_matches, parse, session, snapshot_of, source_of

LONG = "model/" + "block/" * 24 + "conv"


def test_the_recipe_for_an_ort_file_works(tmp_path):
    text = "(float[N,40] x) => (y) { a = Gemm(x, w, b) y = Relu(a) }"
    model = parse(text, weights={"w": (40, 50), "b": (50,)})
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "my model.bin")
    options.add_session_config_entry("session.save_model_format", "ORT")
    options.log_severity_level = 4
    onnxruntime.InferenceSession(model.SerializeToString(), options)

    with pytest.raises(InvalidModelError, match="ORT format") as refusal:
        source_of(options.optimized_model_filepath)
    arguments = shlex.split(str(refusal.value).partition("\npython ")[2])
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    recovered = onnx.load(tmp_path / "from_ort.onnx")
    assert_matches(recovered, expected=lambda x: session(model).run(None, {"x": x}))


def test_the_recipe_for_a_graph_without_outputs_works():
    model = parse("(float[2] x) => () { y = Neg(x) }")
    with pytest.raises(InvalidModelError, match=r"model\.graph\.output\.add\(name="):
        source_of(model)
    model.graph.output.add(name="y")
    assert_matches(model)


@pytest.mark.parametrize(
    "node", ["Fancy(x)", "Relu<a=1>(x)", "Add(x, n)", "Neg(ghost)"]
)
def test_long_names_are_shortened(node):
    model = parse(f"(float[2] x, int64[2] n) => (y) {{ y = {node} }}")
    model.graph.node[0].name = LONG
    with pytest.raises(OnnxImportError) as refusal:
        source_of(model)
    assert f"'{LONG[:27]}...{LONG[-50:]}'" in str(refusal.value)


MISSPELT = "(float[1,1,4] x) => (y) { a = MaxPool<kernel_shape=[2], stride=[2]>(x) y = Neg(a) }"


def test_an_unsupported_attribute_is_refused_with_the_ways_on():
    with pytest.raises(UnsupportedError, match="of 'strides'\n.*--stub-unknown"):
        source_of(parse(MISSPELT))


def test_a_stub_gets_past_an_unsupported_attribute(tmp_path):
    source = onnx_import.generate(parse(MISSPELT), tmp_path, stub_unknown=True)
    x = torch.tensor([[[1.0, 2.0, 4.0, 3.0]]])
    with pytest.raises(NotImplementedError, match="MaxPool .* attribute 'stride'"):
        import_source(source).Model.from_pretrained()(x)
    body = "return torch.max_pool1d(x, kernel_shape, stride)\n"
    text = re.sub(
        r"raise NotImplementedError\(.*?\n    \)\n",
        body,
        source.read_text(),
        count=1,
        flags=re.S,
    )
    source.write_text(text)
    assert import_source(source).Model.from_pretrained()(x).tolist() == [[[-2, -4]]]


def test_only_the_refused_nodes_become_stubs(snapshot):
    text = """(float[N,4] x, bool c) => (y) {
        good = ArgMax<axis=1>(x)
        bad = If(c) <
            then_branch = t () => (u) { u = ArgMax<dim=1>(x) },
            else_branch = e () => (v) { v = Identity(good) }>
        z = ATen<operator="histc">(x)
        a = Gather(z, bad)
        y = Pad<mode="symmetric">(a, pads)
    }"""
    model = parse(text, weights={"pads": np.array([0, 1, 0, 1])})
    assert snapshot_of(model, stub_unknown=True) == snapshot
