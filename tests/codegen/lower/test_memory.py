import numpy as np
import torch

import onnx_import
from onnx_import.codegen.lower.memory import MIN_DEEP
from tests.harness import Case, check, each, make_feeds, source_of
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


def deep(name, ending):
    """Enough convolutions for a ReLU to work in place."""
    body = " ".join(f"c{i + 1} = Conv(c{i}, w)" for i in range(MIN_DEEP))
    body += f" c = Conv(c{MIN_DEEP}, w) r = Relu(c) {ending}"
    swap = np.float32([[0, 1], [-1, 0]]).reshape(2, 2, 1, 1)
    return formula(name, body, "float[N,2,3,3] c0", weights={"w": swap})


@leaves(
    (deep("one_reader", "y = Neg(r)"), "ActivationInPlace"),
    (deep("second_reader", "y = Sub(r, c)"), ""),
)
def test_a_deep_network_rectifies_in_place_only_what_nothing_else_reads(case, expected):
    check(case)
    found = [type(node).__name__ for node in simplified(case.proto()).nodes]
    assert [name for name in found if name.endswith("InPlace")] == expected
