"""Without gradients, integer layers run torch's kernels. With them they run plain floats."""

import copy
import gc
import pickle

import pytest
import torch

from onnx_import.codegen.runtime import (
    int4_kernel,
    int8_conv_kernel,
    int8_kernel,
    kernels,
)
from onnx_import.codegen.runtime.int4_kernel import FastInt4Linear, FastPackedLinear
from onnx_import.codegen.runtime.integer_layers import (
    DynamicQuantizedLinear,
    FastQuantizedConv,
    FastWeightOnlyConv,
    QuantizedLinear,
)
from tests.harness import Case, check
from tests.quantized import codes, four_bit_product, uses_kernel

LAYERS = {
    "dynamic": lambda: DynamicQuantizedLinear(64, 24),
    "static": lambda: QuantizedLinear(64, 24, torch.uint8),
    "int4": lambda: FastInt4Linear(64, 2048 + 6, block_size=16),
    "zero_points": lambda: FastPackedLinear(64, 10, 4, 32, torch.uint8),
}


@pytest.fixture(autouse=True)
def convolutions_of_any_size(monkeypatch):
    monkeypatch.setattr(int8_conv_kernel, "MIN_PRODUCTS", 0)


def make(kind, seed=0):
    layer, generator = LAYERS[kind](), torch.Generator().manual_seed(seed)
    ranges = {"weight": (-60, 61), "packed": (0, 256), "zero_point": (0, 16)}
    for key, tensor in layer.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.01, 0.02, generator=generator)
        else:
            tensor.random_(*ranges.get(key, (0, 4)), generator=generator)
    if kind == "static":
        layer.output_scale.fill_(0.2)
        layer.output_zero_point.fill_(128)
        layer.input_zero_point.fill_(120)
    return layer


def input_for(layer, *rows):
    x = torch.randn(*rows, 64, generator=torch.Generator().manual_seed(1))
    return (x * 30 + 120).clamp(0, 255).byte() if type(layer) is QuantizedLinear else x


@pytest.fixture(params=LAYERS)
def kind(request):
    return request.param


def assert_paths_agree(layer, x, fast=None):
    with torch.no_grad():
        result = (layer if fast is None else fast)(x)
    torch.testing.assert_close(result, layer(x), rtol=1e-5, atol=1e-5, equal_nan=True)


@pytest.mark.parametrize("rows", [(), (0,), (1, 1), (2, 3), (40,)], ids=str)
def test_both_paths_agree(kind, rows):
    layer = make(kind)
    assert_paths_agree(layer, input_for(layer, *rows))


def test_strided_input(kind):
    layer = make(kind)
    assert_paths_agree(layer, input_for(layer, 3).T.contiguous().T)
    assert_paths_agree(layer, input_for(layer, 1).expand(2, 2, 64))


@pytest.mark.parametrize("change", [torch.abs, torch.zeros_like, torch.log])
def test_one_sided_and_nan_input(change):
    layer = make("dynamic")
    assert_paths_agree(layer, change(input_for(layer, 3)))
    assert_paths_agree(layer, -change(input_for(layer, 3)))


@pytest.mark.parametrize("size", [1e-44, 1e-37, 1e-3, 1, 1e30, 1e38])
def test_the_kernel_rounds_its_input_to_the_same_steps(size):
    layer, generator = DynamicQuantizedLinear(64, 64, False), torch.manual_seed(0)
    layer.weight.fill_diagonal_(1)
    for _ in range(50):
        # Half of these lie between two steps, where the last bit of the scale decides.
        x = torch.linspace(0, 1, 511).repeat(2)[:512].view(8, 64)
        x = (x - torch.randint(511, (), generator=generator) / 510) * 3.4 * size
        with torch.no_grad():
            fast = layer(x)
        torch.testing.assert_close(fast, layer(x), rtol=0, atol=0, equal_nan=True)


def test_a_symmetric_input_does_not_wrap_around():
    layer = DynamicQuantizedLinear(64, 64, bias=False)
    layer.weight.fill_diagonal_(1)
    with torch.no_grad():
        y = layer(torch.linspace(-127.5, 127.5, 64))
    assert (y[0], y[-1]) == (-128, 127)  # 127.5 and its zero point both round up


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("weight", [64, -64, 65, 127, -128])
def test_nothing_saturates(weight, rows):
    layer = DynamicQuantizedLinear(64, 24, bias=False)
    layer.weight.fill_(weight)
    with torch.no_grad():
        assert (layer(torch.full((rows, 64), 255.0)) == 64 * 255 * weight).all()


def test_only_inference_in_float32_uses_the_kernel(kind):
    layer = make(kind)
    x = input_for(layer, 1)
    assert not uses_kernel(layer, x)
    with torch.no_grad():
        assert uses_kernel(layer, x) == (
            kind in ("dynamic", "static") or bool(int4_kernel.HAS_SUM_ROWS)
        )
        with torch.autocast("cpu"):
            assert not uses_kernel(layer, x)
        if x.is_floating_point():
            assert not uses_kernel(layer.double(), x.double())
        assert not uses_kernel(layer.float().to("meta"), x.to("meta"))


def test_builds_without_the_kernels(kind, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    uncached = int8_kernel.largest_safe_weight.__wrapped__
    monkeypatch.setattr(int8_kernel, "largest_safe_weight", uncached)
    monkeypatch.setattr(int8_kernel, "call_onednn", None)
    monkeypatch.setattr(int4_kernel, "HAS_SUM_ROWS", False)
    monkeypatch.setattr(int4_kernel, "SUM_ROWS", None)
    layer = make(kind)
    assert_paths_agree(layer, input_for(layer, 1))


def flip_codes(layer, other):
    next(layer.buffers())[0] ^= 1


def replace_data(layer, other):
    for ours, theirs in zip(layer.buffers(), other.buffers()):
        ours.data = theirs


def change_last_buffers(layer, other):
    for ours, theirs in list(zip(layer.buffers(), other.buffers()))[1:]:
        ours.copy_(theirs)


@pytest.mark.parametrize("is_inference", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda layer, other: layer.load_state_dict(other.state_dict()),
        lambda layer, other: layer.load_state_dict(other.state_dict(), assign=True),
        lambda layer, other: layer.bfloat16().float(),
        flip_codes,
        replace_data,
        change_last_buffers,
    ],
)
def test_the_packed_copy_follows_changes(kind, change, is_inference):
    plain = make(kind)
    x = input_for(plain, 2)
    change(plain, make(kind, seed=2))
    with torch.inference_mode(is_inference), torch.no_grad():
        layer = make(kind)
        layer(x)
        change(layer, make(kind, seed=2))
        result = layer(x)
    torch.testing.assert_close(result, plain(x), rtol=1e-5, atol=1e-5)


def test_the_packed_copy_is_no_part_of_the_layer(kind):
    gc.collect()
    layer, count = make(kind), len(kernels.COPIES)
    x, keys, size = input_for(layer, 1), [*layer.state_dict()], len(pickle.dumps(layer))
    assert_paths_agree(layer, x)
    assert [*layer.state_dict()] == keys
    assert abs(len(pickle.dumps(layer)) - size) < 100
    for clone in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        flip_codes(clone, None)
        assert_paths_agree(clone, x)
        assert_paths_agree(layer, x)
    del layer, clone
    assert len(kernels.COPIES) == count


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability()[:3] != "AVX", reason="x86")
def test_weights_of_seven_bits_reach_onednn():
    layer = make("dynamic")
    [(_, packed)] = int8_kernel.pack_int8(layer.weight, layer.weight_zero_point)
    assert packed.is_mkldnn


def test_only_rows_with_large_weights_get_further_parts():
    weight = torch.tensor([[1, -64], [65, 0], [127, -128]], dtype=torch.int8)
    zero_point = torch.tensor([0, 0, 10], dtype=torch.int8)
    parts = int8_kernel.safe_parts(weight, zero_point, 64)
    assert [(rows.tolist(), part.tolist()) for rows, part in parts] == [
        ([0, 1, 2], [[1, -64], [64, 0], [64, -64]]),
        ([1, 2], [[1, 0], [53, -64]]),
        ([2], [[0, -10]]),
    ]


@pytest.mark.parametrize("rows", [slice(1, None, 3), slice(None)], ids=str)
@pytest.mark.parametrize("kind", ["dynamic", "static", "conv", "grouped"])
def test_weights_in_several_parts(kind, rows):
    if kind in LAYERS:
        x = input_for(layer := make(kind), 2, 3)
    else:
        groups = 2 if kind == "grouped" else 1
        layer = filled(FastWeightOnlyConv(8, 6, (3, 3), padding=1, groups=groups))
        x = (image(2, 8, 6, 6).float() - 9) * 0.0013
    layer.weight[rows, :2], layer.weight_zero_point[rows] = 127, -128
    if kind == "static":
        layer.output_scale.fill_(4)
    with torch.no_grad():
        result = layer(x)
    # Each part's sum is rounded to float32 by itself.
    torch.testing.assert_close(result, layer(x), rtol=1e-5, atol=1e-4)


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability()[:3] != "AVX", reason="x86")
def test_cheap_convolutions_stay_in_floats(monkeypatch):
    def is_packed(shape, stride=1, groups=1):
        window = [stride] * 2, [0, 0], [1, 1], groups
        weight = torch.ones(shape, dtype=torch.int8)
        return int8_conv_kernel.pack_int8_conv(window, weight, 0 * weight[:, 0, 0, 0])

    monkeypatch.undo()
    assert is_packed((64, 8, 3, 3))
    assert not is_packed((64, 8, 3, 3), stride=2)
    assert not is_packed((64, 8, 1, 1))
    assert not is_packed((64, 1, 3, 3), groups=64)


def test_weights_are_packed_once():
    weight, packed = torch.zeros(2), []
    for _ in range(2):
        kernels.packed_copy(lambda w: packed.append(1), weight)
    assert len(packed) == 1


def test_compiled_code_calls_the_kernel_and_exported_code_does_not(kind):
    layer = make(kind)
    x = input_for(layer, 2)
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    assert_paths_agree(layer, x, compiled)
    flip_codes(layer, None)
    assert_paths_agree(layer, x, compiled)
    with torch.no_grad():
        assert "ops.model" not in torch.export.export(layer, (x,)).graph_module.code


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_vmap_and_forward_derivatives():
    layer = make("int4")
    x = input_for(layer, 2, 1)
    assert_paths_agree(layer, x, torch.vmap(layer))
    assert_paths_agree(layer, x, lambda x: torch.func.jvp(layer, (x,), (x,))[1])


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_the_forward_derivative_of_a_bias():
    layer = make("dynamic")
    x, ones = input_for(layer, 2), torch.ones(24)
    with torch.no_grad():
        _, slope = torch.func.jvp(
            lambda bias: torch.func.functional_call(layer, {"bias": bias}, x),
            (ones,),
            (ones,),
        )
    assert torch.equal(slope, ones.expand(2, 24))


def stepped(outputs, operands="", level=0, **weights):
    node, packed = four_bit_product(outputs, operands, level)
    text = f"""(float[1,1,128] x, float[1,T,{outputs}] past) => (y, present) {{
        new = {node}
        present = Concat<axis=1>(past, new)
        y = ReduceMax(present)
    }}"""
    return Case("stepped", text, weights=weights | packed)


@pytest.mark.parametrize(
    ("case", "layer"),
    [
        (stepped(256), "FastInt4Linear"),
        (
            stepped(256, ', z, "", b', z=codes("uint8", 256, 2), b=(256,)),
            "FastPackedLinear",
        ),
        (stepped(257), "Int4Linear"),
        (stepped(16), "Int4Linear"),
    ],
)
def test_large_layers_of_models_with_states_get_the_kernel(case, layer):
    assert layer in {type(module).__name__ for module in check(case).modules()}


def filled(layer):
    generator = torch.Generator().manual_seed(0)
    layer.weight.random_(-60, 61, generator=generator)
    layer.weight_zero_point.random_(-3, 4, generator=generator)
    layer.weight_scale.uniform_(0.001, 0.002, generator=generator)
    if layer.bias is not None:
        layer.bias.detach().random_(-9, 9, generator=generator)
    return layer


def image(*shape):
    generator = torch.Generator().manual_seed(1)
    return torch.randint(256, shape, generator=generator, dtype=torch.uint8)


@pytest.mark.parametrize("zero_point", [0, 131, 255])
@pytest.mark.parametrize(
    ("kernel_size", "settings"),
    [
        ((1, 1), {}),
        ((1, 1), {"padding": 2, "stride": 2}),
        ((3, 3), {"padding": 1, "groups": 8}),
        ((3, 2), {"padding": (4, 0), "stride": (1, 3), "groups": 2}),
        ((3, 3), {"padding": 3, "dilation": (2, 4)}),
        ((9, 7), {"padding": (8, 3)}),
    ],
    ids=str,
)
def test_both_paths_of_convolutions_agree(kernel_size, settings, zero_point):
    pixels = image(2, 8, 9, 7)
    layer = filled(FastWeightOnlyConv(8, 8, kernel_size, **settings))
    assert_paths_agree(layer, (pixels.float() - zero_point) * 0.0013)
    layer = filled(FastQuantizedConv(8, 8, kernel_size, torch.int8, **settings))
    layer.input_zero_point.fill_(zero_point)
    layer.output_scale.fill_(2)
    assert_paths_agree(layer, pixels)


@pytest.mark.parametrize(
    "change",
    [torch.sqrt, torch.log, torch.zeros_like, lambda x: x * 2 - 1, lambda x: x[:0]],
)
def test_images_that_no_quantizer_left_are_not_rounded(change):
    layer = filled(FastWeightOnlyConv(8, 4, (1, 1)))
    assert_paths_agree(layer, change(image(2, 8, 9, 7).float()))


def test_the_steps_of_a_quantized_image_are_found():
    steps = image(2, 8, 9, 7).float() - 100
    found, size = int8_conv_kernel.steps_of_grid(steps * 0.013)
    assert torch.equal(found, steps) and size == 0.013


@pytest.mark.parametrize("stride", [2, (1, 2)], ids=str)
def test_a_strided_pointwise_convolution_is_right_on_several_threads(stride):
    layer = filled(FastWeightOnlyConv(40, 2, (1, 1), stride=stride))
    x, threads = image(2, 40, 10, 10) * 0.01, torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        for shift in range(200):
            assert_paths_agree(layer, x.roll(shift))
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("weight", [64, 65, -127])
def test_no_convolution_saturates(weight):
    layer, x = FastWeightOnlyConv(8, 4, (3, 3)), torch.full((1, 8, 5, 5), 255.0)
    layer.weight.fill_(weight)
    x[0, 0, 0, 0] = 1
    assert_paths_agree(layer, x)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_compiled_convolution_keeps_its_layout(layout):
    layer = filled(FastWeightOnlyConv(8, 4, (3, 3), stride=2))
    x = image(2, 8, 9, 7).float().contiguous(memory_format=layout)
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    assert_paths_agree(layer, x, compiled)
    with torch.no_grad():
        assert uses_kernel(layer, x)
        assert compiled(x).is_contiguous(memory_format=layout)


@pytest.mark.parametrize("shape", [(1, 4, 5, 5), (1, 16, 5, 5), (1, 8, 1, 1)], ids=str)
@pytest.mark.parametrize("kind", ["conv", "dynamic", "int4"])
def test_inputs_of_a_wrong_size_fail(kind, shape):
    layer = filled(FastWeightOnlyConv(8, 4, (3, 3))) if kind == "conv" else make(kind)
    with torch.no_grad(), pytest.raises(RuntimeError):
        layer(image(*shape).float())
