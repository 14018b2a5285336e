"""ONNX's own runner, on its node and simple-model suites."""

import unittest

import numpy as np
import pytest
from onnx import helper
from onnx.backend.test import BackendTest

from onnx_import.backend import Backend
from onnx_import.errors import OnnxImportError
from tests.conformance.cases import named_param, node_cases
from tests.harness import parse

TINY_LOGARITHM = "log(1 + x) is 0 for an x below the type's epsilon, in log_softmax too"
EXPECTED_FAILURES = {
    "bernoulli.*|training_dropout(_default)?(_mask)?": "expects numpy's random numbers",
    "loop16_seq_none": "the runner cannot compare a sequence that holds a 0-d tensor",
    r"logsoftmax_small_.*_float(32|64)_axis_-?\d(_expanded(_ver18)?)?": TINY_LOGARITHM,
    "sce_small_loss_float(32|64).*": TINY_LOGARITHM,
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "counts the overhang of ceil_mode as padding, which onnxruntime does not"
    ),
}


ROUNDINGS = 4  # units in the last place of an output's largest value


class Runner(BackendTest):
    """ONNX allows 1e-7 beside values of any size, which some CPUs meet by luck."""

    @classmethod
    def assert_similar_outputs(cls, ref_outputs, outputs, rtol, atol, model_dir=None):
        assert len(outputs) == len(ref_outputs)
        for expected, actual in zip(ref_outputs, outputs):
            # A case that allows nothing is about tiny values, and is taken at its word.
            slack = max(atol, rounding_error(expected)) if atol else 0
            super().assert_similar_outputs([expected], [actual], rtol, slack, model_dir)


def rounding_error(expected):
    if getattr(expected, "dtype", None) not in (np.float16, np.float32, np.float64):
        return 0
    # Masks hold the type's lowest number, which says nothing about the rest.
    sizes = np.abs(expected[np.abs(expected) < 1e4])
    return ROUNDINGS * float(np.finfo(expected.dtype).eps) * float(sizes.max(initial=0))


def suite_tests():
    node_cases()  # builds them without numpy's warnings
    suites = Runner(Backend).test_cases
    for kind in ("Node", "Simple"):  # the third suite downloads its models
        suite = suites[f"OnnxBackend{kind}ModelTest"]
        for name in unittest.defaultTestLoader.getTestCaseNames(suite):
            if name.endswith("_cpu"):
                label = name.removeprefix("test_").removesuffix("_cpu")
                yield named_param(suite(name), label, EXPECTED_FAILURES)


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
