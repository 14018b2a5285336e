"""ONNX's own runner, on its node and simple-model suites."""

import re
import unittest

import numpy as np
import pytest
from onnx import helper
from onnx.backend.test import BackendTest

from onnx_import.backend import Backend
from onnx_import.errors import OnnxImportError
from tests.conformance.cases import node_cases
from tests.harness import parse

EXPECTED_FAILURES = {
    "bernoulli.*|training_dropout(_default)?(_mask)?": "expects numpy's random numbers",
    "loop16_seq_none": "the runner cannot compare a sequence that holds a 0-d tensor",
    "attention_4d(_causal)?_fp16|attention_4d_causal_fp16_expanded": (
        "expects the rounding of each float16 step, to less than one unit in the last place"
    ),
    "dft_inverse(_opset19)?": "expects float32 zeros to within 1e-7, beside values of 45",
    "logsoftmax_small_log_probability_float(32|64).*|sce_small_loss_float(32|64).*": (
        "torch's log_softmax gives 0 for results smaller than the type's epsilon"
    ),
}


def suite_tests():
    node_cases()  # builds them without numpy's warnings
    suites = BackendTest(Backend).test_cases
    for kind in ("Node", "Simple"):  # the third suite downloads its models
        suite = suites[f"OnnxBackend{kind}ModelTest"]
        for name in unittest.defaultTestLoader.getTestCaseNames(suite):
            if name.endswith("_cpu"):
                label = name.removeprefix("test_").removesuffix("_cpu")
                marks = [
                    pytest.mark.xfail(reason=reason)
                    for pattern, reason in EXPECTED_FAILURES.items()
                    if re.fullmatch(pattern, label)
                ]
                yield pytest.param(suite(name), id=label, marks=marks)


@pytest.mark.parametrize("test", list(suite_tests()))
def test_onnx_suite(test):
    test.debug()


def test_inputs_and_outputs_go_by_position_or_by_name():
    model = Backend.prepare(parse("(float a, float b) => (y) { y = Sub(a, b) }"))
    a, b = np.float32(5), np.float32(2)
    assert model.run([a, b])[0] == model.run({"b": b, "a": a})["y"] == 3
    for wrong in ([a], {"a": a, "c": b}):
        with pytest.raises(OnnxImportError, match=r"takes the inputs \['a', 'b'\]"):
            model.run(wrong)


def test_run_node_follows_the_opset():
    node = helper.make_node("Softmax", ["x"], ["y"], axis=0)
    x = np.zeros((2, 2), np.float32)
    assert (Backend.run_node(node, [x])[0] == 0.5).all()
    assert (Backend.run_node(node, [x], opset_version=11)[0] == 0.25).all()


def test_other_devices_are_refused():
    with pytest.raises(OnnxImportError, match="not on 'CUDA'"):
        Backend.prepare(parse("(float x) => (y) { y = Neg(x) }"), "CUDA")
