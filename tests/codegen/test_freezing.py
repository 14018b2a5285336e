"""Which constants train."""

import numpy as np
import pytest
import torch

import onnx_import
from onnx_import.errors import OptionError
from tests.commands import mlp, normal, run
from tests.harness import Case, assert_matches, check, each, parse, snapshot_of

STEPS = np.arange(64)
ANGLES = 2 * np.pi * np.outer(np.arange(33), STEPS) / 64
WINDOW = np.hanning(64).astype(np.float32)
TRIANGLES = np.maximum(0, 1 - np.abs(STEPS[:, None] - 4 * np.arange(16)) / 3.3)
GRID = np.stack(np.meshgrid(np.arange(20) / 19, np.arange(20) / 19)).reshape(2, -1)
MAGNITUDE = """(float[N,1,T] x) => (y) {
    re = Conv<strides=[16]>(x, real) im = Conv<strides=[16]>(x, imag)
    a = Mul(re, re) b = Mul(im, im) power = Add(a, b) size = Sqrt(power) y = Conv(size, head)
}"""


def using(op, shape, table):
    text = f"(float[{shape}] x) => (y) {{ y = {op}(x, table) }}"
    return text, 21, {"table": np.float32(table)}


def spectrum(real, imag):
    weights = {"real": np.float32(real)[:, None], "imag": np.float32(imag)[:, None]}
    return parse(MAGNITUDE, weights=weights | {"head": (2, 33, 1)})


@each(
    Case("fourier", *using("MatMul", "N,64", np.cos(ANGLES).T * WINDOW[:, None])),
    Case("window", *using("Mul", "N,64", WINDOW)),
    Case("mel", *using("MatMul", "N,64", TRIANGLES)),
    Case(
        "low_pass",
        *using("Conv", "N,1,99", (np.sinc(STEPS / 2 - 15.75) * WINDOW)[None, None]),
    ),
    Case("anchors", *using("Add", "N,2,400", GRID)),
    Case("strides", *using("Mul", "N,24", np.repeat([8, 16, 32], 8))),
    Case(
        "image_mean",
        *using("Sub", "N,3,2,2", np.reshape([0.485, 0.456, 0.406], (3, 1, 1))),
    ),
    Case("thresholds", *using("Less", "N,20", normal(20))),
    Case("bin_numbers", *using("Conv", "N,16,3", np.arange(16).reshape(1, 16, 1))),
)
def test_tables_do_not_train(case):
    module = check(case)
    assert not list(module.parameters()) and len(module.state_dict()) == 1
    assert len(list(onnx_import.load(case.proto(), train=["table"]).parameters())) == 1


@each(
    Case("matrix", *using("MatMul", "N,64", normal(64, 33))),
    Case(
        "tuned_basis",
        *using("MatMul", "N,64", np.cos(ANGLES).T + 0.05 * normal(64, 33)),
    ),
    Case("pruned", *using("MatMul", "N,64", normal(64, 33) * (normal(33, 64).T > 1))),
    Case("gain_near_one", *using("Mul", "N,64", 1 + 1e-3 * normal(64))),
    Case("fresh_gain", *using("Mul", "N,64", np.ones(64))),
    Case("few_channels", *using("Add", "N,3,2,2", normal(3, 1, 1))),
    Case(
        "even_steps", *using("MatMul", "N,16", np.linspace(-1, 1, 512).reshape(16, 32))
    ),
)
def test_weights_train(case):
    assert len(list(check(case).parameters())) == 1


@pytest.mark.parametrize("channels", [1, 3, 8, 9])
def test_a_small_bias_behind_a_reshape_is_its_layers(channels):
    text = "(float[N,2,5] x) => (y) { h = Conv(x, w) r = Reshape(b, s) y = Add(h, r) }"
    weights = {"w": (channels, 2, 2), "b": (channels,), "s": np.int64([1, channels, 1])}
    module = assert_matches(parse(text, weights=weights))
    assert [key for key, _ in module.named_parameters()] == ["conv.weight", "conv.bias"]


@pytest.mark.parametrize("noise", [0, 0.3])
def test_silence_gives_finite_gradients(noise):
    parts = (
        wave(ANGLES) + noise * normal(33, 64, seed=i)
        for i, wave in enumerate((np.cos, np.sin))
    )
    module = onnx_import.load(spectrum(*parts))
    module(torch.zeros(1, 1, 128)).sum().backward()
    (head,) = module.parameters()
    assert head.shape == (2, 33, 1) and head.grad.isfinite().all()


def test_code(snapshot):
    assert snapshot_of(spectrum(np.cos(ANGLES), np.sin(ANGLES))) == snapshot


@pytest.mark.parametrize(("noise", "is_named"), [(0, True), (9, False)])
def test_only_a_fourier_basis_is_called_stft(noise, is_named):
    real, imag = (f(ANGLES) * WINDOW + noise * normal(33, 64) for f in (np.cos, np.sin))
    keys = onnx_import.load(spectrum(real, imag)).state_dict()
    assert sum("stft" in key for key in keys) == (2 if is_named else 0)


@pytest.mark.parametrize(("sign", "count"), [(np.abs, 0), (np.positive, 1)])
def test_a_scattered_filter_bank_does_not_train(sign, count):
    text = """(float[N,64] x) => (y) {
        zeros = ConstantOfShape(size) flat = ScatterElements(zeros, places, values)
        table = Reshape(flat, shape) y = MatMul(x, table)
    }"""
    weights = {"size": np.int64([1024]), "shape": np.int64([64, 16])}
    weights |= {"places": np.arange(100) * 10, "values": sign(normal(100))}
    assert len(trained(parse(text, weights=weights))) == count


def trained(model, **options):
    return [key for key, _ in onnx_import.load(model, **options).named_parameters()]


def test_patterns_name_keys_modules_or_the_files_tensors():
    weight, bias, *second = keys = trained(mlp())
    module = weight.rpartition(".")[0]
    assert trained(mlp(), freeze=[module]) == second
    assert trained(mlp(), freeze=["w1"]) == [bias, *second]
    assert trained(mlp(), freeze=["*"], train=["*.bias"]) == [bias, second[1]]
    assert sorted(onnx_import.load(mlp(), freeze=["*"]).state_dict()) == sorted(keys)
    with pytest.raises(OptionError, match="'wieght', which matches no float weight"):
        trained(mlp(), freeze=["wieght"])


def test_a_frozen_recurrent_layer_runs():
    text = "(float[T,N,3] x) => (y) { y = LSTM<hidden_size=4>(x, w, r) }"
    model = parse(text, weights={"w": (1, 16, 3), "r": (1, 16, 4)})
    assert not list(assert_matches(model, freeze=["*"]).parameters())


def test_the_command_reports_what_it_froze(here):
    said = run("convert", "net.onnx", "-o", "out", "--freeze", "b?").output
    assert said.count(".bias") == 2 and "--freeze names it" in said


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "element, dtype",
    [("float16", np.float16), ("float", np.float32), ("double", np.float64)],
)
def test_unbounded_constants_convert_without_a_warning(element, dtype):
    limits = np.array([0.5, np.finfo(dtype).max, np.inf], dtype)
    text = f"({element}[N,3] x) => (y) {{ y = Min(x, limits) }}"
    check(Case("unbounded", text, 21, {"limits": limits}))
