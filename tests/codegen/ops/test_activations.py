import numpy as np
import torch

from tests.harness import Case, check, each

X = "(float[N,3,4] x) => (y)"
SPECIAL = {"x": [-np.inf, -7, -0.5, 0, 0.3, 7, np.nan]}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def floats(**values):
    return {name: np.float32(value) for name, value in values.items()}


@each(
    Case("relu6", f"{X} {{ y = Clip(x, a, b) }}", weights=floats(a=0, b=6)),
    Case(
        "clip_mixed",
        "(float[N] x, float b) => (y) { y = Clip(x, a, b) }",
        weights=floats(a=-0.5),
    ),
    Case("gelu", f'{X} {{ h = Gelu(x) y = Gelu<approximate="tanh">(h) }}'),
    Case(
        "swish",
        "(float[N] x) => (y, z) { y = Swish(x) z = SwiGLU<alpha=2.0>(x, x) }",
        opset=28,
        expected=lambda x: [x * sigmoid(x), x * sigmoid(2 * x) * x],
    ),
    Case(
        "rectifiers",
        """(float[N,4] x) => (a, b, c, d) {
            a = LeakyRelu<alpha=0.2>(x)
            b = Elu(x)
            c = Celu<alpha=2.0>(x)
            d = ThresholdedRelu<alpha=0.1>(x)
        }""",
    ),
    Case("selu", f"{X} {{ h = Selu(x) y = Selu<alpha=2.0, gamma=3.0>(h) }}"),
    Case(
        "hard_sigmoid",
        f"{X} {{ h = HardSigmoid(x) y = HardSigmoid<alpha=0.16666667>(h) }}",
    ),
    Case("shrink", f"{X} {{ y = Shrink<bias=0.2>(x) }}"),
    Case("prelu", f"{X} {{ y = PRelu(x, slope) }}", weights={"slope": (3, 1)}),
    Case("prelu_last_axis", f"{X} {{ y = PRelu(x, slope) }}", weights={"slope": (4,)}),
    Case("softmax", f"{X} {{ h = Softmax<axis=2>(x) y = LogSoftmax<axis=0>(h) }}"),
    Case("softmax_flattened", f"{X} {{ y = Softmax(x) }}", opset=11),
    Case("hardmax", f"{X} {{ y = Hardmax<axis=1>(x) }}"),
)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case("clip_crossed", f"{X} {{ y = Clip(x, a, b) }}", weights=floats(a=1, b=-1)),
    Case("clip_unbounded", f"{X} {{ y = Clip(x) }}"),
    Case(
        "clip_old_default",
        "(float[7] x) => (y) { y = Clip<max=1.0>(x) }",
        opset=6,
        inputs=SPECIAL,
    ),
    Case(
        "clip_size",
        "(float[N,M] x) => (y) { s = Shape(x) y = Clip(s, a, b) }",
        weights={"a": np.int64(3), "b": np.int64(5)},
    ),
    Case(
        "threshold_nan",
        "(float[7] x) => (y) { y = ThresholdedRelu(x) }",
        inputs=SPECIAL,
    ),
    Case(
        "shrink_integers", "(int8[9] x) => (y) { y = Shrink<bias=1.5, lambd=2.0>(x) }"
    ),
    Case("prelu_computed", "(float[N,3,4] x, float[3,1] s) => (y) { y = PRelu(x, s) }"),
    Case(
        "prelu_integers",
        "(int32[N,3] x, int32[3] s) => (y) { y = PRelu(x, s) }",
        expected=lambda x, s: [np.where(x < 0, x * s, x)],
    ),
    Case("hardmax_flattened", f"{X} {{ y = Hardmax(x) }}", opset=11),
    Case(
        "hardmax_ties",
        "(float[3] x) => (y) { y = Hardmax(x) }",
        inputs={"x": [0, 1, 1]},
    ),
    Case("softmax_empty", f"{X} {{ y = Softmax(x) }}", opset=11, sizes=[{"N": 0}]),
)
def test_values(case):
    check(case)


def test_prelu_slope_is_trained():
    module = check(Case("", f"{X} {{ y = PRelu(x, s) }}", weights={"s": (3, 1)}))
    module(-torch.ones(1, 3, 4)).sum().backward()
    assert [p.grad.tolist() for p in module.parameters()] == [[-4, -4, -4]]
