import ml_dtypes
import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from tests.harness import Case, assert_matches, check, each, parse, source_of
from tests.quantized import at_run_time, codes, scales

CASES = [
    Case(
        "per_tensor",
        """(float[N,3] x, int8[N] n) => (q, y) <float s = {0.02}, int8 z = {3}> {
            q = QuantizeLinear(x, s, z)
            y = DequantizeLinear(n, s, z)
        }""",
    ),
    Case(
        "round_trip",
        """(float[N,3,4] x) => (y) {
            q = QuantizeLinear(x, s, z)
            y = DequantizeLinear(q, s, z)
        }""",
        weights={"s": scales(3), "z": codes("uint8", 3)},
        tolerance=0,
    ),
    Case(
        "weight",
        """(float[N,3,5] x) => (y) {
            w = DequantizeLinear<axis=0>(q, s)
            y = Conv(x, w)
        }""",
        weights={"q": codes("int8", 4, 3, 2), "s": scales(4)},
    ),
    Case(
        "scales_along_the_inputs",
        "(float[N,3] x) => (y) { w = DequantizeLinear<axis=0>(q, s) y = MatMul(x, w) }",
        weights={"q": codes("int8", 3, 3), "s": scales(3)},
    ),
    Case(
        "embedding",
        """(int64[2] i) => (y) <float s = {0.02}, uint8 z = {128}> {
            table = DequantizeLinear(q, s, z)
            y = Gather(table, i)
        }""",
        weights={"q": codes("uint8", 3, 2)},
        inputs={"i": [2, -3]},
    ),
    Case(
        "blocks",
        """(float[2,5] x) => (y) {
            q = QuantizeLinear<block_size=2, output_dtype=5>(x, s)
            y = DequantizeLinear<block_size=2>(q, s)
        }""",
        weights={"s": scales(2, 3)},
    ),
    Case(
        "float8",
        """(float[N] x) => (y) <float s = {0.002}> {
            q = QuantizeLinear<output_dtype=17>(x, s)
            y = DequantizeLinear(q, s)
        }""",
    ),
]
DYNAMIC = "(float[N] x) => (y, s, z) { y, s, z = DynamicQuantizeLinear(x) }"


@each(*CASES, Case("dynamic", DYNAMIC))
def test_quantize(case, snapshot):
    check(case, snapshot)


@each(*CASES)
def test_run_time_parameters(case):
    check(at_run_time(case))


def test_dynamic_ranges():
    feeds = [{"x": x} for x in ([0, 0], [1, 2], [-3, -1], [-1, 1], [-0.5, 254.5, 1.5])]
    check(Case("", DYNAMIC, inputs=feeds, tolerance=0))


@pytest.mark.parametrize("constant", [False, True], ids=["input", "constant"])
@pytest.mark.parametrize(
    ("name", "shape", "attributes"),
    [
        ("uint16", (), "axis=0"),
        ("int8", (2, 3, 3), "axis=1, block_size=2"),
        ("int4", (), "axis=1"),
        ("int4", (5,), "axis=-2"),
        ("uint4", (1, 5, 3), "axis=0, block_size=3"),
        ("int2", (2, 2, 3), "axis=1, block_size=3"),
        ("uint2", (3,), "axis=2"),
        ("float4e2m1", (2, 5, 2), "axis=2, block_size=2"),
        ("float6e2m3", (5,), "axis=1"),
        ("float8e5m2", (5,), "axis=1"),
    ],
)
def test_types_and_granularities(name, shape, attributes, constant):
    dtype = DType[name.upper()]
    rng = np.random.default_rng(0)
    zeros = rng.integers(0, 1 + dtype.is_integer, shape).astype(dtype.numpy)
    weights = {"s": scales(*shape, size=0.5), "z": np.asarray(zeros)}
    feed = {"x": rng.standard_normal((2, 5, 3), np.float32)}

    def run(signature, op):
        text = f"{signature} => (y) {{ y = {op}<{attributes}>(x, s, z) }}"
        model = parse(text, 28, weights)
        expected = ReferenceEvaluator(model).run(None, feed)
        assert_matches(model, [feed], expected=expected, tolerance=0)
        return expected[0]

    quantized = run("(float[2,5,3] x)", "QuantizeLinear")
    feed.clear()
    (weights if constant else feed)["x"] = quantized
    run("()" if constant else f"({name}[2,5,3] x)", "DequantizeLinear")


def test_half_precision_and_power_of_two_scales():
    text = """(float16[4] x) => (y, z) {
        q = QuantizeLinear(x, s)
        y = DequantizeLinear(q, s)
        z = DequantizeLinear<output_dtype=10>(q, e)
    }"""
    half, x = np.float16(0.5), np.float16([0.7, 1.25, -1, 200])
    weights = {"s": half, "e": np.array(0.5, ml_dtypes.float8_e8m0fnu)}
    expected = [np.float16([0.5, 1, 0, 127.5])] * 2
    check(Case("", text, 25, weights, {"x": x}, expected=expected, tolerance=0))


def test_gradients_pass_a_round_trip_within_its_range():
    text = """(float[3] x) => (y) <float s = {0.1}> {
        q = QuantizeLinear(x, s)
        y = DequantizeLinear(q, s)
    }"""
    module, x = check(Case("", text)), torch.tensor([-1, 0.33, 99], requires_grad=True)
    module(x).sum().backward()
    assert x.grad.tolist() == [0, 1, 0]
    assert not list(module.parameters())


def test_scales_must_fit_their_axis():
    text = "(float[2,3] x) => (y) { y = QuantizeLinear<axis=0>(x, s) }"
    with pytest.raises(InvalidModelError, match="does not fit axis 0"):
        source_of(parse(text, weights={"s": scales(3)}))
