"""Eager calls, the traced model in onnxruntime and its generated module must agree."""

import traceback
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx
import pytest
import torch

from onnx_import import ops, trace
from onnx_import.ops._structure import leaves
from onnx_import.output.torch_values import to_numpy
from tests.harness import assert_matches, session
from tests.values import assert_same

X = torch.tensor([[-1.5, 0.25, 2.0], [3.0, -4.0, 0.5]])
N = torch.tensor([7, -7, 4])
W = torch.arange(9.0).reshape(3, 3) / 9
ROWS = ops.TensorSpec(torch.float32, ["rows", 3])


def tensors(tree):
    return [x for _, x in leaves(tree, (torch.Tensor,))]


def agree(fn, *calls, spec=None):
    """Trace with `spec` or else the first call's arguments, and try every call."""
    model = trace(fn, *(spec or calls[0]))
    onnx.checker.check_model(model, full_check=True)
    names = [info.name for info in model.graph.input]
    feeds = [dict(zip(names, to_numpy(tensors(call)), strict=True)) for call in calls]
    for call, feed in zip(calls, feeds):
        assert_same(tensors(fn(*call)), session(model).run(None, feed))
    assert_matches(model, feeds)
    return model


def test_python_operators_mean_what_they_do_in_torch():
    def fn(x, n):
        floats = 1 - x * 2 / 4 + abs(-x) ** 0.5, 2**x, 3 / x, x @ W, W[:2] - x
        integers = n / 2, 9 / n, n // 2, n % 3, -9 // n, n**2, ~n & 5 | 8 ^ n
        masks = (x > 0) & (x <= 2) | ~(0.5 != x), (x == 2) ^ (x >= 3), 1 < n
        return floats, integers, masks

    agree(fn, (X, N))


def test_float_remainders():
    agree(lambda x: (x % 0.75, x // -0.75), (X,))


def test_indexing_and_sizes():
    def fn(x):
        rows, columns = x.shape
        parts = (
            x[-1],
            x[:, 1],
            x[..., None, ::2],
            x[: rows - 1, 1:],
            x[torch.tensor([1, 0])],
        )
        return parts, ops.reshape(x, [columns, rows]), sum(x[0])

    agree(fn, (X,), (torch.cat([X, W]),), spec=[ROWS])


@dataclass(frozen=True)
class Batch:
    image: torch.Tensor
    pair: tuple
    steps: int


class Result(NamedTuple):
    total: torch.Tensor
    same: torch.Tensor
    again: torch.Tensor


def test_structures_and_plain_python():
    def fn(batch, negate=True):
        x = batch.image
        for _ in range(batch.steps):
            x = (-x if negate else x) @ W + batch.pair[0]
        return Result(x, batch.image, x)

    model = agree(fn, (Batch(X, (X[0], "text"), 2),))
    assert [i.name for i in model.graph.input] == ["batch_image", "batch_pair_0"]
    assert [o.name for o in model.graph.output] == ["total", "same", "again"]
    assert len(model.graph.initializer) == 1


def test_a_module_names_its_weights_and_a_spec_its_sizes():
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.fc = torch.nn.Linear(3, 5)

        def forward(self, x):
            return ops.gemm(x, self.fc.weight, self.fc.bias, transB=1)

    model = agree(Net(), (X,), (W,), spec=[ROWS])
    assert [t.name for t in model.graph.initializer] == ["fc.weight", "fc.bias"]
    assert onnx.printer.to_text(model.graph).startswith(
        "Net (float[rows,3] x) => (float[rows,5] output)"
    )


def test_a_tensor_that_changes_between_uses():
    def fn(x):
        offset = torch.zeros(3)
        return [x + offset.add_(1) for _ in range(2)]

    agree(fn, (X,))


@pytest.mark.parametrize(
    "fn, opset",
    [
        (lambda x: ops.gemm(x, W), 21),
        (lambda x: ops.swish(x), 24),
        (lambda x: ops.gemm(x[None], W), 29),
        (lambda x: ops.scatter_nd(x, [[0]], W[:1], reduction="mean"), 29),
    ],
)
def test_the_opset_is_the_lowest_that_fits(fn, opset):
    assert trace(fn, X).opset_import[0].version == opset


def test_if():
    def fn(x):
        y = x * 2
        return ops.if_(ops.reduce_sum(x) > 0, lambda: (y @ W, 1), lambda: (x, 0))

    agree(fn, (X,), (-X,))


def test_loop():
    def fn(x, count):
        def step(i, cond, rows, total):
            rows = ops.concat(rows, rows[-1:] @ W, axis=0)
            return i < 2, rows, total + rows.shape[0], x[0] * 2

        return ops.loop(count, None, x, 0, body=step)

    agree(fn, *((X, torch.tensor(count)) for count in (2, 9, 0)))


def test_while_loop():
    def fn(n):
        return ops.loop(None, n > 1, n, body=lambda i, cond, n: (n > 3, n // 2, i))

    agree(fn, (torch.tensor(40),), (torch.tensor(1),))


def test_scan():
    def fn(x):
        settings = {"scan_input_directions": [1], "scan_output_axes": [-1]}
        return ops.scan(W[0], x, body=lambda h, row: (h @ W + row, h), **settings)

    agree(fn, (X,), (W,), spec=[ROWS])
    state, stacked = fn(X[:0])
    assert state.equal(W[0]) and stacked.shape == (3, 0)


def test_sequence_map():
    def fn(x):
        (scaled,) = ops.sequence_map([x, x + 1], W, body=ops.mat_mul)
        return scaled[1]

    agree(fn, (X,))


def test_gradients_pass_through_control_flow():
    x = X.clone().requires_grad_()
    (y,) = ops.loop(3, None, x, body=lambda i, cond, y: (cond, y * 2))
    y.sum().backward()
    assert (x.grad == 8).all()


def test_local_functions_are_shared_where_their_bodies_agree():
    @ops.function
    def dense(x, weight, scale=1.0):
        return ops.tanh(x @ weight) * scale

    def fn(x):
        def layer(weight):
            @ops.function
            def residual(h):
                return ops.if_(h[0, 0] > 0, lambda: h + dense(h, weight), lambda: x)

            return residual

        return dense(layer(W.T)(layer(W)(x)), W, scale=2.0)

    model = agree(fn, (X,), (-X,))
    assert [f.name for f in model.functions] == ["dense", "residual", "dense2"]
    assert [n.op_type for n in model.graph.node] == ["residual", "residual", "dense2"]


def leak(x):
    kept = []
    ops.if_(x[0, 0] > 0, lambda: kept.append(-x) or x, lambda: x)
    return kept[0] + 1


@pytest.mark.parametrize(
    "fn, message",
    [
        (lambda x: x + X.T, r"Add\(A: float32 \[2, 3\], B: float32 \[3, 2\]\)"),
        (lambda x: x * N, r"Mul\(A: float32 \[2, 3\], B: int64 \[3\]\)"),
        (lambda x: x @ x, "MatMul"),
        (lambda x: ops.conv(x[None], torch.ones(4, 5, 1)), "Conv"),
        (lambda x: ops.reshape(x, [4, -1]), "Reshape"),
        (lambda x: ops.shape(x) ** 0.5, "0.5 is no int64"),
        (lambda x: x[2], "out of range"),
        (lambda x: x[x > 0], "Gather"),
        (lambda x: x if x[0, 0] > 0 else -x, "ops.if_"),
        (lambda x: ops.if_(x[0, 0] > 0, lambda: x, lambda: N), "both float32"),
        (lambda x: ops.if_(x[0, 0] > 0, lambda: x, lambda: (x, x)), "one structure"),
        (lambda x: ops.loop(2, None, x, body=lambda i, c, y: (c, i)), "between steps"),
        (lambda x: ops.loop(2, None, x, body=lambda i, c, y: y), "at least 2"),
        (leak, "has ended"),
    ],
)
def test_errors_come_from_the_offending_line(fn, message):
    with pytest.raises(ops.OperatorError, match=message) as raised:
        trace(fn, X)
    print(raised.value)
    assert fn.__name__ in [frame.name for frame in traceback.extract_tb(raised.tb)]
    assert ops.neg(X).equal(-X)  # tracing has ended


def test_numpy_arrays_are_captured():
    model = trace(lambda x: np.ones(3, np.float32) + x, X)
    assert len(model.graph.initializer) == 1
