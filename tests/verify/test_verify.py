"""The verdicts of `onnx-import verify`, and what it says about their cause."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.torch import load_file, save_file

from onnx_import import convert
from onnx_import.verify import diagnose
from tests.commands import DIGITS, mlp, model, normal, replace_in, run

pytestmark = pytest.mark.usefixtures("here")
SOURCE, WEIGHTS = Path("out/model.py"), Path("out/model.safetensors")


def converted(proto=None, *flags):
    onnx.save(proto or mlp(), "net.onnx")
    assert run("convert", "net.onnx", "-o", "out", *flags).exit_code == 0


def verify(*flags):
    return run("verify", "net.onnx", "out", *flags)


def assert_passes(result):
    assert result.exit_code == 0, result.output
    assert "Verified" in result.stdout


def assert_mismatch(result, *texts):
    assert result.exit_code == 1 and result.stderr.startswith("Mismatch"), result.output
    for text in texts:
        assert text in result.stderr


def assert_unchecked(result, text):
    assert result.exit_code == 1 and "Could not check" in result.stderr, result.output
    assert text in result.stderr
    assert not re.search("Verified|Mismatch|MISMATCH", result.output)


def line_with(text):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_the_quickstart():
    result = run("convert", DIGITS, "-o", "out", "--verify")
    assert_passes(result)
    assert "images [3, 1, 8, 8]" in result.stdout
    assert "images [1, 1, 8, 8]" in result.stdout
    assert result.stdout.count("logits: ok") == 3


def test_conversion_options_need_no_repeat():
    flags = "--name net --class-name Net --cut-output b --rename x=z --fix-dim batch=2"
    converted(None, *flags.split())
    result = verify()
    assert_passes(result)
    assert "z [2, 4]\n  b: ok" in result.stdout


def test_a_changed_line_is_found():
    converted()
    replace_in(SOURCE, "tanh", "sin")
    replace_in(SOURCE, "import torch\n", "import torch\n\n# More lines\n# above it.\n")
    assert_mismatch(
        verify(),
        "is 'b', of the Tanh node 'b_node'",
        f"b_node'.\n  {SOURCE}:{line_with('sin(')}",
        "was edited",
    )


def test_a_fault_before_a_saturated_layer_is_found():
    text = """(float[6] x) => (float[6] y) {
        a = Abs(x)
        b = Mul(a, w)
        y = Tanh(b)
    }"""
    converted(model(text, w=np.arange(80, 86, dtype=np.float32)))
    replace_in(SOURCE, "abs()", "abs().mul(2)")
    result = verify()
    assert_mismatch(result)
    assert "x [6]\n  y: ok" in result.stdout


def test_a_harmless_edit_passes():
    converted()
    SOURCE.write_text(f"{SOURCE.read_text()}# reviewed\n")
    result = verify()
    assert_passes(result)
    assert "was edited" in result.stdout


def test_code_that_raises_is_a_mismatch():
    converted()
    replace_in(SOURCE, "tanh", "no_such_function")
    assert_mismatch(verify(), "AttributeError", f"{SOURCE}:{line_with('no_such')}")


def test_a_changed_weight_fails_even_if_no_input_reaches_it():
    text = "(int64[1] ids) => (float[1, 2] y) { y = Gather(table, ids) }"
    converted(model(text, table=normal(5000, 2)))
    ((key, table),) = load_file(WEIGHTS).items()
    table = table.clone()
    save_file({key: table}, WEIGHTS)
    assert_passes(verify())
    table[17, 0] += 1e-3
    save_file({key: table}, WEIGHTS)
    assert_mismatch(verify(), f"was changed after it was generated: {key}")


def test_files_of_another_model_are_stale():
    converted()
    onnx.save(mlp(seed=1), "net.onnx")
    assert_mismatch(verify(), "'a_node'", "Convert again")


def test_a_fault_of_the_translation_is_found(monkeypatch):
    def faulty(file, options, translate=convert.translate):
        right = translate(file, options)
        return dataclasses.replace(right, source=right.source.replace("tanh", "sin"))

    monkeypatch.setattr(convert, "translate", faulty)
    monkeypatch.setattr(diagnose, "translate", faulty)
    converted()
    place = f"{SOURCE}:{line_with('sin(')}"
    assert_mismatch(verify(), "Tanh node 'b_node'", place, "as generated")


AMPLIFYING = """(float[n, 256] x) => (float[n, 64] y) <float big = {2000}> {
    a = MatMul(x, w)
    b = Softmax(a)
    c = Mul(b, big)
    y = Sin(c)
}"""


def test_amplified_rounding_passes_but_an_edit_does_not():
    converted(model(AMPLIFYING, w=normal(256, 64) / 4))
    result = verify()
    assert_passes(result)
    assert "rounding in this model explains" in result.stdout
    replace_in(SOURCE, "2000.0", "2000.002")
    assert_mismatch(verify(), "was edited")


def test_an_output_decided_by_rounding_is_unchecked():
    converted(model(AMPLIFYING.replace("2000", "1e9"), w=normal(256, 64) / 4))
    assert_unchecked(verify(), "rounding errors decide 'y'")


def test_random_outputs_are_unchecked_and_the_others_checked():
    converted(
        model(
            """(float[9] x) => (float[9] y, float[9] z) {
                y = RandomNormalLike(x)
                z = Relu(x)
            }"""
        )
    )
    result = verify()
    assert_unchecked(result, "RandomNormalLike")
    assert "z: ok" in result.stdout


def test_an_input_that_scales_the_noise_is_set_to_zero():
    converted(
        model(
            """(float[9] x, float scale) => (float[9] y) {
                noise = RandomNormalLike(x)
                scaled = Mul(noise, scale)
                y = Add(x, scaled)
            }"""
        )
    )
    assert_passes(verify())


def test_without_usable_inputs_dim_helps():
    text = "(float[n] x) => (float[333] y) { y = MatMul(x, w) }"
    converted(model(text, w=normal(333, 333)))
    assert_unchecked(verify(), "--dim")
    assert_passes(verify("--dim", "n=333"))


def test_outputs_of_only_nan_are_unchecked():
    converted(model("(float[2] x) => (float[2] y) { z = Sub(x, x) y = Div(z, z) }"))
    assert_unchecked(verify(), "NaN")


def test_own_inputs():
    converted()
    np.savez("named.npz", x=np.ones((6, 4)))
    np.savez("positional.npz", np.ones((6, 4)))
    for path in ("named.npz", "positional.npz"):
        result = verify("--inputs", path)
        assert_passes(result)
        assert "x [6, 4]" in result.stdout


@pytest.mark.parametrize(
    "arrays, message",
    [
        ({"xx": np.ones((1, 4))}, "Did you mean 'x'"),
        ({}, "no array for the input 'x'"),
        ({"x": np.array(["a"])}, "takes float32"),
        ({"x": np.array([None])}, "numpy.savez"),
        ({"x": np.ones((1, 5))}, "Could not check: onnxruntime rejects"),
    ],
)
def test_unusable_own_inputs(arrays, message):
    converted()
    np.savez("in.npz", **arrays)
    result = verify("--inputs", "in.npz")
    assert result.exit_code == 1 and message in result.stderr


def test_fallback_oracles_are_labelled():
    text = "(float[2] x) => (float[2] y) { y = Add(x, x) }"
    converted(model(text, opset=6))  # older than any kernel of onnxruntime
    result = verify()
    assert_passes(result)
    assert "onnx.reference, the fallback" in result.stdout

    def store(name, *values):
        array = np.array(values, np.float32)
        onnx.save_tensor(onnx.numpy_helper.from_array(array), f"data/{name}.pb")

    Path("data").mkdir()
    store("input_0", 1, 2)
    store("output_0", 2, 4)
    assert "stored in data" in verify("--inputs", "data").stdout
    store("output_0", 2, 5)
    assert_mismatch(verify("--inputs", "data"))
