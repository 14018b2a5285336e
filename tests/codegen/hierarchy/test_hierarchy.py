"""Module trees from small graphs that each show one way of finding them."""

import pytest

import onnx_import
from tests.harness import Case, check, each, parse

BLOCK = """
<domain: "local", opset_import: ["": 21]>
Block (x, w1, w2) => (y) {
    h = MatMul(x, w1)
    a = Tanh(h)
    p = MatMul(a, w2)
    y = Add(x, p)
}"""


def calls(*weights):
    lines = [
        f'x{i + 1} = local.Block(x{i}, "{a}", "{b}")'
        for i, (a, b) in enumerate(weights)
    ]
    text = f"(float[N,4] x0) => (x{len(weights)}) {{ {' '.join(lines)} }} {BLOCK}"
    return parse(text, weights={name: (4, 4) for pair in weights for name in pair})


def scoped(text, names, weights):
    model = parse(text, weights=weights)
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    return model


SEQUENTIAL = scoped(
    """(float[N,4] features) => (y) {
        a = MatMul(features, w0)
        b = Relu(a)
        c = MatMul(b, w1)
        y = Softmax(c)
    }""",
    ["/0/MatMul", "/1/Relu", "/3/MatMul", "/4/Softmax"],
    {"w0": (4, 3), "w1": (3, 2)},
)
# A value leaves `inner`, passes through the caller and comes back.
TANGLED = scoped(
    """(float[N,4] x) => (y) {
        a = MatMul(x, w0)
        b = Relu(a)
        y = MatMul(b, w1)
    }""",
    ["/inner/first/MatMul", "/Relu", "/inner/second/MatMul"],
    {"w0": (4, 3), "w1": (3, 2)},
)


@each(
    Case("functions", calls(*((f"a{i}", f"b{i}") for i in range(3)))),
    Case(
        "functions_with_named_weights",
        calls(*((f"h.{i}.up.weight", f"h.{i}.down.weight") for i in range(3))),
    ),
    Case("sequential", SEQUENTIAL),
    Case("tangled", TANGLED),
)
def test_tree(case, snapshot):
    check(case, snapshot)


def test_keys_survive_a_module_that_cannot_be_called():
    keys = list(onnx_import.load(TANGLED).state_dict())
    assert keys == ["inner.first.weight", "inner.second.weight"]


def test_a_function_called_with_the_same_weights_stays_tied():
    model = onnx_import.load(calls(("a", "b"), ("a", "b"), ("a", "b")))
    assert len(model.state_dict()) == 2


@pytest.mark.parametrize("nodes", ["y = Relu(x)", 'y = Add(x, "fc.bias")'])
def test_a_named_weight_can_be_an_output(nodes):
    text = f'(float[N,4] x) => (y, "head.anchors") {{ {nodes} }}'
    module = check(Case("", text, weights={"head.anchors": (3, 4), "fc.bias": (4,)}))
    assert "head.anchors" in module.state_dict()
