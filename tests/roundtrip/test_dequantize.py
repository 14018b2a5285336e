"""Quantized files as plain layers, and their tuned weights as integers again."""

import numpy as np
import onnx
import pytest
import torch
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from safetensors.torch import save_file
from torch import nn

import onnx_import
from tests.commands import run
from tests.harness import make_feeds, parse
from tests.models.test_quantized_models import (
    NETWORK,
    QUANTIZERS,
    WEIGHTS,
    Format,
    static,
)
from tests.roundtrip.tuning import (
    assert_close,
    generated,
    nudge,
    outline,
    results,
    run_file,
)


def bitsandbytes(model, path):
    quantizer = MatMulBnb4Quantizer(model, quant_type=1, block_size=16)
    quantizer.process()
    onnx.save(quantizer.model.model, path)


SCHEMES = {name: quantize for name, (quantize, _) in QUANTIZERS.items()} | {
    "nf4": bitsandbytes,
    "qdq_per_tensor": static(Format.QDQ),
    "qdq_float_weights": static(Format.QDQ, extra_options={"AddQDQPairToWeight": True}),
    "operators_unsigned": static(
        Format.QOperator,
        weight_type=quantization.QuantType.QUInt8,
        activation_type=quantization.QuantType.QUInt8,
    ),
}
FLOATS = parse(NETWORK, weights=WEIGHTS)
FEED = make_feeds(FLOATS)[1]


@pytest.fixture(scope="module", params=SCHEMES)
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("quantized") / f"{request.param}.onnx"
    SCHEMES[request.param](parse(NETWORK, weights=WEIGHTS), path)
    return path


def distance(first, second):
    return np.linalg.norm(first[0] - second[0]) / np.linalg.norm(second[0])


def test_every_weight_trains_in_a_plain_layer(path):
    module = onnx_import.load(path, dequantize=True)
    kinds = [type(m) for m in module.modules() if "weight" in m._parameters]
    assert kinds == [nn.Conv2d, nn.Conv2d, nn.Linear, nn.Linear]
    assert sorted(p.numel() for p in module.parameters()) == sorted(
        map(np.prod, WEIGHTS.values())
    )
    assert distance(results(module, FEED), run_file(path, FEED)) < 0.03
    module(torch.from_numpy(FEED["x"])).square().sum().backward()
    assert all(p.grad.any() for p in module.parameters())


def test_without_the_option_every_parameter_gets_a_gradient(path):
    module = onnx_import.load(path)
    if parameters := list(module.parameters()):
        module(torch.from_numpy(FEED["x"])).square().sum().backward()
    assert all(parameter.grad is not None for parameter in parameters)


def test_untouched_weights_keep_their_integers(path, tmp_path):
    generated(path, tmp_path, dequantize=True)
    onnx_import.update(path, tmp_path, tmp_path / "new.onnx")
    assert (tmp_path / "new.onnx").read_bytes() == path.read_bytes()


def test_the_file_follows_the_tuned_module(path, here):
    module = nudge(generated(path, "out", dequantize=True), 0.5)
    save_file(module.state_dict(), "tuned")
    done = run(
        "update", path, "out", "--weights", "tuned", "-o", "new.onnx", "--verify"
    )
    assert done.exit_code == 0, done.output
    assert ("calibration" in done.output) == path.stem.startswith(("qdq", "operators"))
    wanted = results(module, FEED)
    before, after = run_file(path, FEED), run_file("new.onnx", FEED)
    assert distance(after, wanted) < 0.4 * distance(before, wanted)
    old, new = onnx.load(path), onnx.load("new.onnx")
    assert outline(new) == outline(old)
    for a, b in zip(old.graph.initializer, new.graph.initializer):
        assert (a.name, a.data_type, a.dims) == (b.name, b.data_type, b.dims)


def stored(path):
    return {
        t.name: onnx.numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer
    }


@pytest.mark.parametrize("scheme", ["qdq", "qdq_per_tensor", "operators"])
def test_larger_weights_get_larger_scales_and_their_bias_follows(scheme, here):
    SCHEMES[scheme](parse(NETWORK, weights=WEIGHTS), "old.onnx")
    module = generated("old.onnx", "out", dequantize=True)
    with torch.no_grad():
        module.stem.weight *= 4
    onnx_import.update("old.onnx", "out", "new.onnx", weights=module)
    old, new = stored("old.onnx"), stored("new.onnx")
    np.testing.assert_allclose(
        new["stem.weight_scale"], 4 * old["stem.weight_scale"], 1e-5
    )
    # The reduced range is kept, and the bias is in steps of the sums.
    np.testing.assert_array_equal(
        new["stem.weight_quantized"], old["stem.weight_quantized"]
    )
    np.testing.assert_allclose(
        new["stem.bias_quantized"], old["stem.bias_quantized"] / 4, atol=0.51
    )
    again = onnx_import.load("new.onnx", dequantize=True)
    torch.testing.assert_close(again.stem.bias, module.stem.bias, atol=5e-3, rtol=0)


def test_changed_integers_are_written_as_they_are(path, tmp_path):
    module = generated(path, tmp_path)
    for tensor in module.buffers():
        if tensor.ndim > 1 and not tensor.is_floating_point():
            tensor.copy_(tensor.flip(1))
    onnx_import.update(path, tmp_path, tmp_path / "new.onnx", weights=module)
    assert distance(results(module, FEED), run_file(tmp_path / "new.onnx", FEED)) < 0.03


def test_a_checkpoint_migrates_between_integers_and_floats(path, here):
    floats = nudge(generated(path, "floats", dequantize=True), 0.5)
    integers = generated(path, "integers")
    onnx_import.migrate("floats", "integers", "moved", weights=floats)
    onnx_import.update(path, "floats", "new.onnx", weights=floats)
    moved = type(integers).from_pretrained("moved")
    assert distance(results(moved, FEED), run_file("new.onnx", FEED)) < 0.03
    onnx_import.migrate("integers", "floats", "back", weights=moved)
    back = type(floats).from_pretrained("back")
    assert distance(results(back, FEED), results(moved, FEED)) < 0.03


def test_a_quantized_table_becomes_an_embedding(tmp_path):
    text = '(int64[N] ids) => (y) { y = Gather("embed.weight", ids) }'
    quantization.quantize_dynamic(
        parse(text, weights={"embed.weight": (20, 6)}), tmp_path / "q.onnx"
    )
    module, feed = (
        onnx_import.load(tmp_path / "q.onnx", dequantize=True),
        {"ids": np.int64([3, 19])},
    )
    assert type(module.embed) is nn.Embedding
    assert_close(results(module, feed), run_file(tmp_path / "q.onnx", feed), 1e-6)


@pytest.mark.parametrize(
    "middle",
    [
        "t = Transpose<perm=[0,1,3,2]>(a) b = Concat<axis=1>(t, t)",
        "p, q = Split<axis=1, num_outputs=2>(a) b = Mul(p, q)",
        "b = Pad(a, pads)",
        "t = Sigmoid(a) b = MatMul(t, a)",
        "b = Softmax(a)",
    ],
)
def test_gradients_pass_operators_on_integers(middle, tmp_path):
    text = f"(float[N,3,4,4] x) => (y) {{ a = Conv(x, w) {middle} y = Neg(b) }}"
    model = parse(text, weights={"w": (4, 3, 1, 1), "pads": np.int64([0, 0, 1, 1] * 2)})
    feed = make_feeds(model)[0]
    SCHEMES["operators"](model, path := tmp_path / "q.onnx")
    module = onnx_import.load(path, dequantize=True)
    assert distance(results(module, feed), run_file(path, feed)) < 0.01
    module(torch.from_numpy(feed["x"])).square().sum().backward()
    (weight,) = module.parameters()
    assert weight.grad.any()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "path", ["dynamic", "four_bits", "nf4", "operators"], indirect=True
)
def test_a_quantized_module_exports(path, tmp_path):
    module, x = onnx_import.load(path), torch.from_numpy(FEED["x"])
    torch.onnx.export(
        module, (x,), tmp_path / "again.onnx", input_names=["x"], verbose=False
    )
    assert (
        distance(run_file(tmp_path / "again.onnx", FEED), results(module, FEED)) < 0.02
    )
