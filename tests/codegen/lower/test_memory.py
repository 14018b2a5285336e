import numpy as np
import pytest
import torch
from safetensors.torch import save

import onnx_import
from onnx_import.codegen.lower.in_place import MIN_DEEP, MIN_WIDE
from onnx_import.codegen.lower.nodes import AddInPlace
from tests.harness import Case, check, each, make_feeds, snapshot_of, source_of
from tests.ir.passes.fusing import formula, leaves, simplified

NUMBERS = {f"block.{name}": np.float32([1.5]) for name in "abcd"}
MOBILE = formula(
    "mobile",
    """c1 = Conv<group=2>(x, w1) m1 = Mul("block.a", c1) a1 = Add(m1, "block.b")
    h = HardSwish(a1) m2 = Mul("block.c", h) a2 = Add(m2, "block.d")
    c2 = Conv<group=2>(a2, w2) n = BatchNormalization(c2, s, b, mean, variance)
    r = Relu(n) c3 = Conv<group=2>(r, w3)
    p = GlobalAveragePool(c3) g = Sigmoid(p) e = Mul(c3, g) y = Add(c3, e)""",
    "float[N,2,6,6] x",
    weights={f"w{i}": (2, 1, 2, 2) for i in (1, 2, 3)}
    | {"s": (2,), "b": (2,), "mean": (2,), "variance": np.float32([1, 2])}
    | NUMBERS,
)
VOCODER = formula(
    "vocoder",
    """u = ConvTranspose<strides=[2], pads=[1,1], output_padding=[1]>(x, w1)
    c = Conv<dilations=[2], pads=[2,2]>(u, w2) a = Add(c, u) y = Conv<strides=[2]>(a, w3)""",
    "float[N,2,L] x",
    weights={"w1": (2, 3, 4), "w2": (3, 3, 3), "w3": (2, 3, 3)},
)


@each(MOBILE, VOCODER)
def test_code(case, snapshot):
    check(case, snapshot)


def test_quantized_convolutions_run_channels_last():
    case = formula(
        "qdq",
        """q = QuantizeLinear(x, s) d = DequantizeLinear(q, s)
        f1 = DequantizeLinear(w1, s) f2 = DequantizeLinear(w2, s)
        f3 = DequantizeLinear(w3, s) a = Conv(d, f1) b = Conv(a, f2) y = Conv(b, f3)""",
        "float[N,2,6,6] x",
        weights={f"w{i}": np.full((2, 2, 2, 2), i, np.int8) for i in (1, 2, 3)}
        | {"s": np.array(0.125, np.float32)},
    )
    assert check(case)(torch.ones(1, 2, 6, 6)).is_contiguous()
    assert "x.to(memory_format=torch.channels_last)" in source_of(case.proto())


@each(MOBILE, VOCODER)
def test_results_are_contiguous_and_gradients_unchanged(case):
    x = torch.from_numpy(make_feeds(case.proto())[0]["x"])
    gradients = []
    for fuse in (True, False):
        module = onnx_import.load(case.proto(), fuse=fuse)
        y = module(x)
        assert y.is_contiguous()
        y.square().mean().backward()
        found = torch.cat([p.grad.flatten() for p in module.parameters()])
        gradients.append(found.sort().values)
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_nothing_that_is_read_again_changes_in_place():
    text = MOBILE.model.replace("=> (y)", "=> (y, a1, h, n)")
    case = Case("", text, weights=MOBILE.weights)
    assert "inplace" not in source_of(case.proto())
    check(case)


def deep(name, ending, activation="Relu(c)"):
    """Enough convolutions for an activation to work in place."""
    body = " ".join(f"c{i + 1} = Conv(c{i}, w)" for i in range(MIN_DEEP))
    body += f" c = Conv(c{MIN_DEEP}, w) r = {activation} {ending}"
    swap = np.float32([[0, 1], [-1, 0]]).reshape(2, 2, 1, 1)
    return formula(name, body, "float[N,2,3,3] c0", weights={"w": swap})


def assert_fusion_keeps_the_gradient(case):
    x, gradients = torch.linspace(-8, 8, 18).view(1, 2, 3, 3).requires_grad_(), []
    for fuse in (True, False):
        y = onnx_import.load(case.proto(), fuse=fuse)(x)
        gradients += torch.autograd.grad(y.sum(), x)
    torch.testing.assert_close(*gradients)


@leaves(
    (deep("one_reader", "y = Neg(r)"), "ActivationInPlace"),
    (deep("second_reader", "y = Sub(r, c)"), ""),
)
def test_a_deep_network_rectifies_in_place_only_what_nothing_else_reads(case, expected):
    check(case)
    found = [type(node).__name__ for node in simplified(case.proto()).nodes]
    assert [name for name in found if name.endswith("InPlace")] == expected


@pytest.mark.parametrize(
    "activation, is_in_place",
    [
        ("HardSwish(c)", True),
        ("Sigmoid(c) gated = Mul(c, r)", True),
        ("LeakyRelu<alpha=0.2>(c)", True),
        ("LeakyRelu<alpha=-0.2>(c)", False),  # its result does not tell its gradient
        ("Constant<value_float=6.0>() z = Sub(r, r) gated = Clip(c, z, r)", True),
        ("Constant<value_float=5.0>() z = Sub(r, r) gated = Clip(c, z, r)", False),
    ],
)
def test_other_activations_in_place_keep_their_gradients(activation, is_in_place):
    case = deep("", f"y = Neg({'gated' if 'gated' in activation else 'r'})", activation)
    check(case)
    assert ("inplace=True" in source_of(case.proto())) is is_in_place
    assert_fusion_keeps_the_gradient(case)


@pytest.mark.parametrize(
    "ending, in_place",
    [
        ("a = Conv(r, w) s = Add(a, r) y = Relu(s)", 1),
        ("a = Conv(r, w) s = Add(r, a) y = Relu(s)", 1),
        ("a = Conv(r, w) s = Add(a, r) y = Neg(s)", 0),
        ("a = Conv(r, w) s = Add(a, r) t = Relu(s) y = Mul(t, a)", 0),
        ("p = GlobalMaxPool(r) a = Conv(p, w) s = Add(a, r) y = Relu(s)", 0),
        (
            """a = Conv(r, w) b = Conv(c1, w) s = Add(b, a) t = Relu(s)
            d = Conv(t, w) u = Add(t, d) y = Relu(u)""",
            2,
        ),
    ],
    ids=["first", "second", "no_activation", "read_again", "broadcast", "shortcut"],
)
def test_a_residual_is_added_in_place_only_to_a_spare_result(ending, in_place):
    case = deep("", ending)
    check(case)
    nodes = simplified(case.proto()).nodes
    assert sum(isinstance(node, AddInPlace) for node in nodes) == in_place
    assert_fusion_keeps_the_gradient(case)


def test_a_shallow_network_rectifies_large_images_in_place():
    text = "(float[N,1,H,W] x) => (y) { c = Conv(x, w) y = Relu(c) }"
    for width, is_in_place in [(MIN_WIDE // 2, True), (MIN_WIDE // 4, False)]:
        case = Case("", text.replace("W", str(width)), weights={"w": (2, 1, 1, 1)})
        assert ("inplace" in source_of(case.proto())) is is_in_place


def network(inputs, start, ending="y = Neg(c)", channels=3):
    """Three convolutions from `image` to `c`."""
    convs = "a = Conv(image, w1) b = Conv(a, w2) c = Conv(b, w3)"
    weights = {"w1": (4, channels, 2, 2), "w2": (4, 4, 2, 2), "w3": (4, 4, 1, 1)}
    text = f"({inputs}) => (y) {{ {start} {convs} {ending} }}"
    return Case("", text, weights=weights, tolerance=1e-4)


def ints(name, *values):
    return f"{name} = Constant<value_ints={list(values)}>()"


@pytest.mark.parametrize(
    "inputs, start, channels, conversions",
    [
        ("float[N,3,5,6] image", "", 3, 1),
        ("float[N,1,5,6] image", "", 1, 1),
        ("float[N,1,5,6] x", "image = Tanh(x)", 1, 1),
        ("uint8[N,3,5,6] x", "f = Cast<to=1>(x) image = Sin(f)", 3, 1),
        ("float[N,2,5,6] x, float[N,2,5,6] z", "image = Concat<axis=1>(x, z)", 4, 2),
        ("float[N,1,5,6] x, float[N,2,5,6] z", "image = Concat<axis=1>(x, z)", 3, 1),
        ("float[N,5,6] x", f"{ints('one', 1)} image = Unsqueeze(x, one)", 1, 1),
        ("float[N,5,6,3] x", "image = Transpose<perm=[0,3,1,2]>(x)", 3, 0),
    ],
)
def test_every_convolution_runs_channels_last(inputs, start, channels, conversions):
    case = network(inputs, start, channels=channels)
    assert snapshot_of(case.proto()).count("torch.channels_last") == conversions
    module, results = check(case), []
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(lambda _, __, y: results.append(y))
    module(*map(torch.from_numpy, make_feeds(case.proto())[0].values()))
    assert [y.stride(1) for y in results] == [1, 1, 1]
    save(module.state_dict())  # which takes only contiguous tensors


@pytest.mark.parametrize(
    "mode", ['nearest_mode="floor"', 'nearest_mode="ceil"', 'mode="linear"']
)
def test_a_resize_by_hand_passes_the_layout_on(mode):
    ending = f"""s = Shape(c) {ints("more", 0, 0, 3, 4)} size = Add(s, more)
        r = Resize<{mode}, coordinate_transformation_mode="asymmetric">(c, "", "", size)
        y = Conv(r, w4)"""
    case = network("float[N,3,H,W] image", "", ending)
    case.weights |= {"w4": (4, 4, 1, 1)}
    case.inputs = {"image": np.random.default_rng(0).random((2, 3, 6, 7))}
    assert "take_along" in source_of(case.proto())
    module, images = check(case), []
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_pre_hook(lambda _, x: images.extend(x))
    module(torch.ones(2, 3, 6, 7))
    assert [x.stride(1) for x in images] == [1, 1, 1, 1]


def through_tokens(name, target=(0, 4, 2, 6), then="y = Conv(grid, w4)"):
    """The image `c` becomes 12 tokens of 4 features, and these an image again."""
    ending = f"""{ints("rows", 0, 4, 12)} {ints("target", *target)}
        flat = Reshape(c, rows) turned = Transpose<perm=[0,2,1]>(flat)
        tokens = Softmax(turned) back = Transpose<perm=[0,2,1]>(tokens)
        grid = Reshape(back, target) {then}"""
    case = network("float[N,3,5,6] image", "", ending)
    case.weights |= {"w4": (5, target[1], 1, 1)}
    return Case(**vars(case) | {"name": name})


@each(through_tokens("tokens"), through_tokens("tokens_of_any_width", (0, 4, 2, -1)))
def test_tokens_become_a_channels_last_image_in_a_batch_of_one(case):
    module, results = check(case), []
    [layer] = [m for m in module.modules() if getattr(m, "out_channels", 0) == 5]
    layer.register_forward_hook(lambda _, __, y: results.append(y))
    assert module(torch.ones(1, 3, 5, 6)).is_contiguous()
    assert results[0].stride(1) == 1


@each(
    through_tokens("other_channels", (0, 2, 4, 6)),
    through_tokens(
        "read_again", then="e = Conv(grid, w4) m = ReduceMax(back) y = Mul(e, m)"
    ),
)
def test_other_reshapes_of_tokens_stay(case):
    assert "permute" not in source_of(case.proto())
    check(case)


@pytest.mark.parametrize(
    "ending, needs_a_copy",
    [
        ("y = Sigmoid(c)", True),
        ("y = Greater(c, b)", True),
        (f"{ints('s', 0, 4, -1)} y = Reshape(c, s)", True),
        (f"{ints('s', 2)} y = ReduceMax(c, s)", False),
        ("y = MaxPool<kernel_shape=[3,1]>(c)", True),
        ("p = GlobalMaxPool(c) y = Concat<axis=2>(p, p)", True),
        ("p = GlobalAveragePool(c) f = Flatten(p) y = Tanh(f)", False),
        ("y = Softmax<axis=1>(c)", False),
        ("y = ArgMax<axis=2>(c)", False),
        (f"{ints('s', 0, 4, -1)} r = Reshape(c, s) y = Concat<axis=1>(r, r)", False),
        (
            """y = If(flag) <then_branch = t () => (u) { u = Neg(c) },
                else_branch = e () => (v) { v = Abs(c) }>""",
            True,
        ),
    ],
)
def test_no_result_shows_the_layout(ending, needs_a_copy):
    case = network("float[N,3,5,6] image, bool flag", "", ending)
    assert (".contiguous()" in source_of(case.proto())) is needs_a_copy
    feed = make_feeds(case.proto())[0]
    assert check(case)(*map(torch.as_tensor, feed.values())).is_contiguous()


@pytest.mark.parametrize(
    "norm", ["GroupNormalization<num_groups=2>", "InstanceNormalization"]
)
def test_a_norm_keeps_its_variance_beside_a_large_mean(norm):
    ending = f"m = Add(c, mean) y = {norm}(m, scale, bias)"
    case = network("float[1,3,H,W] image", "", ending)
    case.weights |= {"mean": np.float32(3000), "scale": (4,), "bias": (4,)}
    x = torch.randn(1, 3, 40, 40, generator=torch.manual_seed(0))
    module = onnx_import.load(case.proto())
    found, exact = module(x), module.double()(x.double())
    torch.testing.assert_close(found, exact.float(), rtol=0, atol=1e-3)


@pytest.mark.parametrize("window", ["strides=[2,2]", "pads=[1,1,1,1]"])
@pytest.mark.parametrize(
    "inputs, start, channels",
    [
        ("float[N,3,10,10] image", "", 3),
        ("float[N,10,10,3] x", "image = Transpose<perm=[0,3,1,2]>(x)", 3),
        ("float[N,10,10,1] x", "image = Transpose<perm=[0,3,1,2]>(x)", 1),
        (
            "float[2,100,3] x",
            f"{ints('s', 2, 3, 10, 10)} t = Transpose<perm=[0,2,1]>(x) image = Reshape(t, s)",
            3,
        ),
    ],
)
def test_no_kernel_that_corrupts_memory_is_reached(inputs, start, channels, window):
    case = network(inputs, start, f"y = Conv<{window}>(c, w4)", channels)
    case.weights |= {"w4": (5, 4, 1, 1)}
    module, images = check(case), []
    [layer] = [m for m in module.modules() if getattr(m, "out_channels", 0) == 5]
    layer.register_forward_pre_hook(lambda _, inputs: images.extend(inputs))
    module(*map(torch.from_numpy, make_feeds(case.proto())[0].values()))
    assert images[0].is_contiguous()


@pytest.mark.parametrize("channels", [1, 2])
def test_the_weight_that_reads_one_channel_carries_the_layout(channels):
    """So the layout holds even where the image has lost it, as when it is compiled."""
    case = formula(
        "",
        "a = Conv(x, w1) b = Conv(a, w2) y = Conv(b, w2)",
        f"float[N,{channels},8,8] x",
        weights={"w1": (4, channels, 3, 3), "w2": (4, 4, 3, 3)},
    )
    model = check(case)
    stem = next(m for m in model.modules() if isinstance(m, torch.nn.Conv2d))
    assert (stem(torch.ones(1, channels, 8, 8)).stride(1) == 1) == (channels == 1)
    assert all(weight.is_contiguous() for weight in model.parameters())
    assert model(torch.ones(1, channels, 8, 8)).is_contiguous()
