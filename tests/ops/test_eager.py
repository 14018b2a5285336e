"""Calls on torch tensors."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

from onnx_import import ops
from onnx_import.ops import _eager
from scripts import generate_ops
from tests.harness import run_python

ROOT = Path(__file__).parents[2]


def test_the_functions_are_current():
    """If not, run scripts/generate_ops.py."""
    assert generate_ops.TARGET.read_text(encoding="utf-8") == generate_ops.source()


def test_names():
    assert ops.MaxPool is ops.max_pool and ops.And is ops.and_ and ops.If is ops.if_
    assert ops.MatMul is ops.mat_mul is ops.matmul


def test_the_package_reaches_them_lazily():
    code = """import sys, onnx_import
print("torch" in sys.modules, onnx_import.ops.relu.__name__, onnx_import.trace.__name__)"""
    assert run_python(code) == "False relu trace\n"


def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples/mnist_ops.py"))
    assert "agree" in capsys.readouterr().out


def test_gradients():
    shapes = [(1, 2, 4, 4), (2, 2, 2, 2)]
    inputs = [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in shapes]
    assert torch.autograd.gradcheck(
        lambda x, w: ops.conv(x, w, auto_pad="SAME_LOWER"), inputs
    )


def test_a_call_is_converted_once():
    ops.leaky_relu(torch.ones(2), alpha=0.3)
    misses = _eager._compile.cache_info().misses
    assert ops.leaky_relu(-torch.ones(2), alpha=0.3)[0] == -0.3
    assert _eager._compile.cache_info().misses == misses


def test_the_cache_tells_equal_python_values_apart():
    assert [ops.identity(x).dtype for x in (1, 1.0, True)] == [
        torch.int64,
        torch.float32,
        torch.bool,
    ]
    assert [ops.div(torch.ones(()), zero) for zero in (0.0, -0.0)] == [np.inf, -np.inf]


def test_the_cache_keeps_nothing_of_the_first_call():
    x, table = torch.ones(3), [0.5, 1.5, 2.5]
    with torch.inference_mode():
        assert not ops.mul(x, table).requires_grad
    ops.mul(x.requires_grad_(), table).sum().backward()
    assert x.grad.tolist() == table
    ops.constant(value=table).zero_()
    assert ops.constant(value=table).tolist() == table


def test_python_values_take_the_type_of_their_neighbours():
    x = torch.tensor([1.0, 9.0], dtype=torch.float64)
    assert ops.add(0.1, x).equal(x + 0.1) and ops.pow(x, 0.1).equal(x**0.1)
    assert ops.clip(x, None, 6).tolist() == [1, 6]
    assert ops.range(0, 1, 0.5).tolist() == [0, 0.5]
    assert ops.div(torch.tensor(-7), 2) == -3
    assert ops.reshape(x, [torch.tensor(1), -1]).shape == (1, 2)
    assert ops.resize(x, None, [2]).tolist() == [1, 1, 9, 9]
    assert ops.top_k(x, 1)[0].tolist() == ops.reduce_max(x, 0).tolist() == [9]
    assert ops.constant_of_shape([2], value=1.5).tolist() == [1.5, 1.5]
    assert ops.cast(x, to=torch.int8).dtype is torch.int8


def test_results():
    x = torch.arange(4.0).reshape(1, 1, 4)
    assert ops.max_pool(x, kernel_shape=[4], outputs=2)[1].item() == 3
    assert [len(ops.split(x, parts, axis=2)) for parts in ([4], [1, 3])] == [1, 2]
    items = ops.sequence_insert(ops.sequence_empty(), x)
    assert ops.concat_from_sequence([*items, x], axis=0).shape == (2, 1, 4)
    assert ops.string_concat(np.array(["a"]), "b").tolist() == ["ab"]
    assert ops.dict_vectorizer({"b": 2.0}, string_vocabulary=["a", "b"]).tolist() == [
        [0, 2]
    ]
    assert not ops.random_normal(shape=[9]).equal(ops.random_normal(shape=[9]))
    assert ops.mul(x.to("meta"), [1, 2, 3, 4]).is_meta


A = torch.ones(2, 3)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: ops.add(A, A.T), "Add(A: float32 [2, 3], B: float32 [3, 2]): "),
        (lambda: ops.add(A, A.long()), "Add(A: float32 [2, 3], B: int64 [2, 3]): "),
        (lambda: ops.mat_mul(A, A), "MatMul(A: float32 [2, 3], B: float32 [2, 3]): "),
        (lambda: ops.sqrt(A.long()), "Sqrt(X: int64 [2, 3]): "),
        (lambda: ops.gather(A, torch.tensor([5])), "Gather(data: float32 [2, 3], "),
        (lambda: ops.mul(A.long(), 0.5), "0.5 is no int64"),
        (lambda: ops.add(A.byte(), 300), "300 is no uint8"),
        (lambda: ops.softmax(A, axis=0.5), "attribute axis must be of type INT"),
        (lambda: ops.softmax(A, axis=2), "axis 2 is out of range"),
        (lambda: ops.split(A), "either split or num_outputs"),
        (lambda: ops.concat([A, A], axis=0), "as separate arguments"),
        (lambda: ops.relu(None), "Relu(): "),
        (lambda: ops.relu(object()), "Relu(X: <object"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ops.OperatorError) as raised:
        call()
    print(raised.value)
    assert message in str(raised.value)


def test_the_code_in_the_docs_runs():
    page = (ROOT / "docs/ops.md").read_text(encoding="utf-8")
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), namespace)
    images = torch.rand(2, 1, 28, 28)
    torch.testing.assert_close(
        namespace["module"](images), namespace["features"](images)
    )
