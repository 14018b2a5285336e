import re

import numpy as np
import pytest

from onnx_import.errors import UnsupportedError
from tests.harness import Case, check, each, source_of
from tests.quantized import at_run_time, codes, scales

PARAMETERS = {
    **{"s": scales(), "z": np.uint8(121), "t": np.float32(0.0317), "u": np.uint8(77)},
    **{"fine": np.float32(0.004), "zero": np.uint8(0)},
    **{"ws": scales(6), "wz": np.zeros(6, np.int8), "w": codes("int8", 4, 6)},
}


def case(name, call, shape=(2, 4, 5, 4), outputs="y", inputs="", **weights):
    """`call` reads a uint8 `x`, and any of PARAMETERS."""
    used = {key: v for key, v in PARAMETERS.items() if re.search(rf"\b{key}\b", call)}
    sizes = ",".join(map(str, shape))
    inputs = inputs or f"uint8[{sizes}] x"
    text = f"({inputs}) => ({outputs}) {{ {outputs} = com.microsoft.{call} }}"
    feed = {"x": codes("uint8", *shape)} if inputs.startswith("uint8") else {}
    return Case(name, text, weights=used | weights, inputs=feed)


def lstm(name, *scale_shape):
    return case(
        name,
        """DynamicQuantizeLSTM<hidden_size=2, direction="bidirectional">(
            x, w, r, b, "", "", "", "", ws, wz, ws, wz)""",
        inputs="float[4,2,3] x",
        outputs="y, h, c",
        w=codes("int8", 2, 3, 8),
        r=codes("int8", 2, 2, 8),
        b=(2, 16),
        ws=scales(*scale_shape),
        wz=np.zeros(scale_shape, np.int8),
    )


ADD = case("add", "QLinearAdd(x, s, z, b, t, u, t, z)", b=codes("uint8", 4))


@each(ADD, lstm("lstm", 2))
def test_qlinear(case, snapshot):
    check(case, snapshot)


@each(
    ADD,
    lstm("lstm_per_gate", 2, 8),
    case("mul", "QLinearMul(x, s, z, x, t, u, t, z)"),
    case("sigmoid", 'QLinearSigmoid(x, s, "", fine, "")'),
    case("leaky_relu", "QLinearLeakyRelu<alpha=0.2>(x, s, z, t, u)"),
    case("concat", "QLinearConcat<axis=1>(t, u, x, s, z, x, t, u)"),
    case("where", "QLinearWhere(m, x, s, z, x, t, u, t, z)", m=np.arange(4) < 2),
    case("softmax", "QLinearSoftmax<axis=1, opset=13>(x, s, z, fine, zero)"),
    case("old_softmax", "QLinearSoftmax<axis=2, opset=11>(x, s, z, fine, zero)"),
    case(
        "pool", "QLinearAveragePool<kernel_shape=[2,3], pads=[1,0,0,1]>(x, s, z, t, u)"
    ),
    case(
        "pool_channels_last",
        "QLinearAveragePool<kernel_shape=[2,2], channels_last=1>(x, s, z, t, u)",
    ),
    case("global_pool", "QLinearGlobalAveragePool(x, s, z, s, z)", (3, 50, 2, 3)),
    case(
        "global_pool_last", "QLinearGlobalAveragePool<channels_last=1>(x, s, z, t, u)"
    ),
    case(
        "conv_channels_last",
        "QLinearConv<channels_last=1>(x, s, z, w, ws, wz, t, u)",
        w=codes("int8", 6, 4, 2, 2),
    ),
    case(
        "gemm",
        "QGemm<transB=1, alpha=0.5>(x, s, z, w, ws, wz, b, t, u)",
        (5, 4),
        w=codes("int8", 6, 4),
        b=codes("int32", 6),
    ),
    case(
        "gemm_to_float",
        "QGemm<transA=1>(x, s, z, w, ws, wz, b)",
        (4, 5),
        b=codes("int32", 5, 1),
    ),
    case("to_float", "MatMulIntegerToFloat(x, w, s, ws, z, wz, b)", b=(6,)),
    case(
        "dynamic",
        "DynamicQuantizeMatMul(x, w, ws, wz, b)",
        inputs="float[N,3,4] x",
        b=(6,),
    ),
    case(
        "attention",
        "QAttention<num_heads=2>(x, w, b, s, ws, lengths, z, wz)",
        (2, 3, 4),
        b=(6,),
        lengths=np.int32([3, 2]),
    ),
    case("dequantize", "DequantizeLinear(x, s, z)"),
    case("quantize", "QuantizeLinear(x, s, z)", inputs="float[N] x"),
)
def test_constant_and_at_run_time(case):
    check(case)
    check(at_run_time(case))


def test_reduce_mean():
    mean = case("", "QLinearReduceMean<axes=[0], keepdims=0>(x, s, z, s, z)", (3, 9))
    mean.expected = lambda x: [x.mean(axis=0).round().astype(np.uint8)]
    check(mean)


@pytest.mark.parametrize("pads", ["0,0,0,0", "1,1,1,1", "1,0,0,1", "2,2,2,2"])
@pytest.mark.parametrize("counted", [0, 1])
def test_pool_that_overhangs(pads, counted):
    window = f"kernel_shape=[3,3], strides=[2,2], pads=[{pads}], ceil_mode=1"
    call = f"QLinearAveragePool<{window}, count_include_pad={counted}>(x, s, z, t, u)"
    pool = case("", call, (1, 2, 6, 7), inputs="uint8[1,2,H,W] x")
    check(pool)
    check(case("", call, (1, 2, 6, 7)))


@pytest.mark.parametrize("first", [(), (6,), (6, 1)])
@pytest.mark.parametrize("second", [(), (6,), (6, 1)])
def test_both_scales_of_a_product_broadcast(first, second):
    call = "MatMulIntegerToFloat(x, w, a, b, z, wz)"
    check(case("", call, (6, 4), a=scales(*first), b=scales(*second)))


def test_surplus_inputs_are_refused():
    with pytest.raises(UnsupportedError, match="only 5 inputs are supported"):
        source_of(case("", "QLinearSigmoid(x, s, z, t, u, u)").proto())
