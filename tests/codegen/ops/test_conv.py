import numpy as np
import pytest

import onnx_import
from onnx_import.errors import InvalidModelError, UnsupportedError
from tests.harness import Case, check, each, parse, source_of

IMAGE = "(float[N,4,H,W] x) => (y)"
SIZES = [{"H": 7, "W": 8}, {"H": 10, "W": 9}]


def case(name, call, weight=(6, 4, 3, 3), bias=(6,)):
    weights = {"w": weight, "b": bias} if ", b)" in call else {"w": weight}
    return Case(name, f"{IMAGE} {{ y = {call} }}", weights=weights, sizes=SIZES)


@each(
    case("plain", "Conv<pads=[1,1,1,1], strides=[2,2]>(x, w, b)"),
    case(
        "uneven", "Conv<pads=[0,1,2,0], group=2, dilations=[1,2]>(x, w)", (6, 2, 3, 2)
    ),
    case("same_stride_one", 'Conv<auto_pad="SAME_UPPER">(x, w)'),
    case("same_strided", 'Conv<auto_pad="SAME_LOWER", strides=[2,3]>(x, w)'),
    Case("computed", "(float[N,2,9] x, float[3,2,K] w) => (y) { y = Conv(x, w) }"),
    case(
        "transposed",
        "ConvTranspose<strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]>(x, w, b)",
        (4, 6, 3, 3),
    ),
    case(
        "transposed_uneven",
        "ConvTranspose<strides=[2,2], pads=[0,2,1,0], group=2>(x, w, b)",
        (4, 3, 3, 3),
    ),
)
def test_conv(case, snapshot):
    check(case, snapshot)


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("width", ["W", 14])
def test_same_with_a_stride_beyond_the_kernel(mode, width):
    text = f"""(float[1,2,{width}] x) => (y) {{
        y = Conv<auto_pad="{mode}", strides=[7]>(x, w)
    }}"""
    sizes = [{"W": size} for size in range(8, 15)]
    check(Case(mode, text, weights={"w": (3, 2, 2)}, sizes=sizes))


@pytest.mark.parametrize(
    ("call", "weight", "error", "message"),
    [
        ("Conv", (6, 3, 3, 3), InvalidModelError, "channels"),
        ("Conv<group=4>", (6, 1, 3, 3), InvalidModelError, "4 groups"),
        ("Conv<kernel_shape=[2,2]>", (6, 4, 3, 3), InvalidModelError, "kernel_shape"),
        ("Conv<strides=[0,1]>", (6, 4, 3, 3), InvalidModelError, "positive"),
        ("Conv<pads=[1,1]>", (6, 4, 3, 3), InvalidModelError, "2-d window"),
        ("Conv", (6, 4, 1, 1, 1, 1), UnsupportedError, "4 axes"),
    ],
)
def test_refusals(call, weight, error, message):
    model = parse(f"{IMAGE} {{ y = {call}(x, w) }}", weights={"w": weight})
    with pytest.raises(error, match=message):
        onnx_import.load(model)


def test_each_kernel_keeps_its_own_copy_of_a_merged_bias():
    text = """(float[1,1,9] x) => (y) {
        first = Conv(x, a, zero)
        second = Conv(x, b, zero)
        again = Conv<strides=[2]>(x, b, zero)
        y = Concat<axis=2>(first, second, again)
    }"""
    weights = {"a": (12, 1, 2), "b": (12, 1, 2), "zero": np.zeros(12, np.float32)}
    source = source_of(parse(text, weights=weights))
    assert "F.conv1d(x, self.branch2.weight, self.branch2.bias, stride=2)" in source
