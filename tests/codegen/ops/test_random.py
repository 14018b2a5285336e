import numpy as np
import pytest
import torch

import onnx_import
from tests.harness import (
    Case,
    check,
    each,
    parse,
    snapshot_of,
)

DROPOUT = Case(
    "dropout",
    "(float[N,50] x) => (y) { y = Dropout(x, p) }",
    weights={"p": np.float32(0.25)},
)
SWITCHED = Case(
    "switched_dropout",
    "(float[N,50] x, bool on) => (y, mask) { y, mask = Dropout(x, p, on) }",
    weights={"p": np.float32(0.25)},
    inputs={"on": False},
)


@each(DROPOUT, SWITCHED)
def test_code(case, snapshot):
    check(case, snapshot)


@each(
    Case("mask", "(float[N] x) => (y, mask) { y, mask = Dropout(x) }"),
    Case("old_mask", "(float[N] x) => (y, mask) { y, mask = Dropout(x) }", opset=10),
    Case(
        "computed_ratio",
        "(float[N] x, float p) => (y) { y = Dropout(x, p) }",
        inputs={"p": 0.5},
    ),
)
def test_values(case):
    check(case)


def test_dropout_follows_train():
    torch.manual_seed(0)
    y = check(DROPOUT).train()(torch.ones(100, 50))
    assert y.unique().tolist() == pytest.approx([0, 4 / 3])
    assert y.mean().item() == pytest.approx(1, abs=0.05)


def test_dropout_follows_its_switch():
    torch.manual_seed(0)
    y, mask = check(SWITCHED)(torch.ones(100, 50), torch.tensor(True))
    torch.testing.assert_close(y, mask / 0.75)
    assert mask.float().mean().item() == pytest.approx(0.75, abs=0.05)


DRAWS = {
    "normal": (
        "RandomNormal<shape=[4000,2], mean=-3.0, scale=2.0>()",
        torch.float32,
        -3,
        2,
    ),
    "uniform": (
        "RandomUniformLike<low=1.0, high=4.0, dtype=11>(x)",
        torch.float64,
        2.5,
        0.866,
    ),
    "bernoulli": ("Bernoulli<dtype=7>(x)", torch.int64, 0.2, 0.4),
    "multinomial": ("Multinomial<sample_size=2>(x)", torch.int32, 0.5, 0.5),
}


@pytest.mark.parametrize("name", DRAWS)
def test_distribution(name, snapshot):
    call, dtype, mean, deviation = DRAWS[name]
    model = parse(f"(float[N,2] x) => (y) {{ y = {call} }}")
    torch.manual_seed(0)
    y = onnx_import.load(model)(torch.full((4000, 2), 0.2))
    assert (y.dtype, y.shape) == (dtype, (4000, 2))
    assert y.double().mean().item() == pytest.approx(mean, abs=0.05 * deviation)
    assert y.double().std().item() == pytest.approx(deviation, rel=0.05)
    assert snapshot_of(model) == snapshot
