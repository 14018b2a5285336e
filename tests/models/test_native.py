"""Generated modules behave as hand-written ones do."""

import copy
import io
import pickle

import pytest
import torch
from safetensors.torch import load_file, save_file

import onnx_import
from tests.harness import parse, run_python, session
from tests.models.architectures import ARCHITECTURES, EXPORTS

NAMES = ["bert_torchscript", "llama_dynamo", "resnet_dynamo"]
leaves = torch.utils._pytree.tree_leaves


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return onnx_import.load(EXPORTS / f"{name}.onnx")


def inputs(name, batch=2, length=5, **to):
    torch.manual_seed(batch)
    values = ARCHITECTURES[name.split("_")[0]].inputs(batch, length).values()
    return tuple(
        v.to(**to) if to and (v.is_floating_point() or "device" in to) else v
        for v in values
    )


def test_gradients_reach_every_parameter(model, name):
    leaves(model.train()(*inputs(name)))[0].square().mean().backward()
    assert all(
        p.grad is not None and p.grad.isfinite().all() for p in model.parameters()
    )


def test_a_new_model_has_its_constants_and_sane_weights(model, name):
    fresh = type(model)()
    torch.testing.assert_close(dict(fresh.named_buffers()), dict(model.named_buffers()))
    output = leaves(fresh(*inputs(name)))[0]
    assert output.isfinite().all() and output.std() > 1e-3


def test_a_state_dict_saves_and_reloads(model, name, tmp_path):
    trained = type(model)().eval()
    save_file(trained.state_dict(), tmp_path / "tuned.safetensors")
    reloaded = type(model).from_pretrained(tmp_path / "tuned.safetensors")
    torch.testing.assert_close(reloaded(*inputs(name)), trained(*inputs(name)))


def test_loading_initialises_nothing(name, tmp_path):
    source = onnx_import.generate(EXPORTS / f"{name}.onnx", tmp_path)
    state = torch.random.get_rng_state()
    model = onnx_import.output.import_source(source).Model.from_pretrained()
    assert torch.equal(state, torch.random.get_rng_state())
    torch.testing.assert_close(
        model.state_dict(), load_file(source.with_suffix(".safetensors"))
    )


def test_loading_imports_no_compiler(tmp_path):
    onnx_import.generate(EXPORTS / "llama_dynamo.onnx", tmp_path)
    code = "import sys, model; model.Model.from_pretrained(); print(*sys.modules)"
    imported = run_python(code, PYTHONPATH=str(tmp_path)).split()
    assert not {"torch._dynamo", "sympy", "onnx", "onnx_import"} & set(imported)


def assert_near(actual, expected, share):
    """Each output is off by less than this share of its own spread."""
    for got, wanted in zip(actual, expected, strict=True):
        assert got.shape == wanted.shape
        assert (got.double() - wanted).abs().max() < share * wanted.double().std()


@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [(torch.float64, 1e-4), (torch.bfloat16, 0.3), (torch.float16, 0.05)],
)
def test_follows_the_dtype(model, name, dtype, tolerance):
    expected = leaves(model(*inputs(name)))
    actual = leaves(model.to(dtype)(*inputs(name, dtype=dtype)))
    assert all(t.dtype is dtype for t in actual)
    assert_near(actual, expected, tolerance)


def test_runs_under_autocast(model, name):
    expected = leaves(model(*inputs(name)))
    with torch.autocast("cpu", torch.bfloat16):
        actual = leaves(model(*inputs(name)))
    assert_near(actual, expected, 0.3)


def test_follows_the_device(model, name):
    assert all(
        t.is_meta for t in leaves(model.to("meta")(*inputs(name, device="meta")))
    )


def test_positions_are_not_rounded_by_a_low_precision():
    text = """(float[N] x) => (y) {
        shape = Shape(x)
        length = Squeeze(shape)
        zero = Constant<value_int=0>()
        one = Constant<value_int=1>()
        steps = Range(zero, length, one)
        angles = Cast<to=1>(steps)
        waves = Sin(angles)
        y = Mul(x, waves)
    }"""
    x = torch.ones(3000, dtype=torch.bfloat16)
    expected = torch.arange(3000.0).sin().bfloat16()
    torch.testing.assert_close(onnx_import.load(parse(text)).bfloat16()(x), expected)


def test_copies_and_pickles(model, name):
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        torch.testing.assert_close(twin(*inputs(name)), model(*inputs(name)))


def test_compiles_as_one_graph(model, name):
    compiled = torch.compile(model, backend="eager", fullgraph=True, dynamic=True)
    torch.testing.assert_close(compiled(*inputs(name)), model(*inputs(name)))


def test_exports_with_dynamic_shapes_and_back_to_onnx(model, name):
    small, large = inputs(name), inputs(name, 3, 8)
    shapes = [
        {
            axis: torch.export.Dim.DYNAMIC
            for axis in range(a.ndim)
            if a.shape[axis] != b.shape[axis]
        }
        for a, b in zip(small, large)
    ]
    program = torch.export.export(model, small, dynamic_shapes=shapes)
    torch.export.save(program, io.BytesIO())
    torch.testing.assert_close(program.module()(*large), model(*large))
    runtime = session(torch.onnx.export(program, verbose=False).model_proto)
    feed = {
        info.name: value.numpy() for info, value in zip(runtime.get_inputs(), large)
    }
    results = [torch.from_numpy(array) for array in runtime.run(None, feed)]
    torch.testing.assert_close(results, leaves(model(*large)))
