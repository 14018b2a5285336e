"""Graphs are sorted and normalised, and those that break the rules are refused."""

import onnx
import pytest
from onnx import AttributeProto, helper

from onnx_import.errors import InvalidModelError, LimitError
from onnx_import.ir.core import limits
from onnx_import.ir.load import load_model
from tests.ir.load.models import dense, parse, save, with_functions


def order(nodes):
    return [node.output[0] for node in nodes]


def test_sorted_nodes_keep_their_order():
    body = "b = Neg(x) a = Abs(x) c = Exp(x) y = Sum(c, a, b)"
    file = load_model(parse(f"g (float x) => (float y) {{ {body} }}"))
    assert order(file.proto.graph.node) == ["b", "a", "c", "y"]


def test_sorting_follows_captures_and_leaves_the_callers_model_alone():
    model = parse(
        """g (bool c, float x) => (float y) {
            y = If(c) <then_branch = t () => (float b) { b = Neg(a) a = Abs(late) },
                       else_branch = e () => (float later) {}>
            later = Exp(late)
            late = Relu(x)
        }"""
    )
    before = model.SerializeToString()
    nodes = load_model(model).proto.graph.node
    assert order(nodes) == ["late", "later", "y"]
    assert order(nodes[2].attribute[0].g.node) == ["a", "b"]
    assert model.SerializeToString() == before


def test_a_long_reversed_chain_needs_no_recursion():
    model = parse("g (float v0) => (float v5000) {}")
    for i in reversed(range(5000)):
        model.graph.node.add(op_type="Relu", input=[f"v{i}"], output=[f"v{i + 1}"])
    assert order(load_model(model).proto.graph.node) == [
        f"v{i + 1}" for i in range(5000)
    ]


def test_harmless_oddities_are_normalised():
    model = dense()
    model.opset_import.insert(0, helper.make_opsetid("", 9))
    model.opset_import[1].domain = model.graph.node[0].domain = "ai.onnx"
    model.graph.initializer.append(model.graph.initializer[0])
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = -1
    model.graph.node[2].attribute.add(name="consumed_inputs", ints=[1])
    proto = load_model(model).proto
    assert list(proto.opset_import) == [helper.make_opsetid("", 18)]
    assert proto.graph.node[0].domain == ""
    assert proto.graph.initializer == load_model(dense()).proto.graph.initializer
    assert not proto.graph.input[0].type.tensor_type.shape.dim[0].ListFields()
    assert proto.graph.node[2].attribute[0].type == AttributeProto.INTS


def test_a_file_from_before_opset_imports_means_opset_1():
    model = dense()
    model.ir_version = 2
    del model.opset_import[:]
    assert list(load_model(model).proto.opset_import) == [helper.make_opsetid("", 1)]


def test_bytes_that_are_not_utf8():
    model = dense()
    model.doc_string = model.graph.node[0].name = "QQ"
    data = model.SerializeToString().replace(b"QQ", b"\xff!")
    proto = load_model(onnx.load_from_string(data)).proto
    assert proto.doc_string == proto.graph.node[0].name == "\\xff!"
    with pytest.raises(InvalidModelError, match="UTF-8"):
        load_model(onnx.load_from_string(data.replace(b"hidden", b"hidd\xffn")))


BRANCH = "then_branch = t () => (float r) { r = Neg(%s) }"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a = Add(x, y) y = Neg(a)", "cycle.*Add.*Neg"),
        ("y = Neg(y)", "cycle"),
        (f"y = If(x) <{BRANCH % 'y'}>", "cycle"),
        ("y = Add(x, ghost)", "'ghost' is an input of the Add"),
        (f"y = If(x) <{BRANCH % 'ghost'}>", "'ghost' is an input of the Neg"),
        (f"a = If(x) <{BRANCH % 'x'}> y = Neg(r)", "'r' is an input"),
        ("a = Neg(x)", "'y' is an output"),
        ("y = Neg(x) y = Abs(x)", "'y' is defined twice"),
        ("y, y = Split(x)", "'y' is defined twice"),
        ("x = Constant<value_float=1.0>() y = Neg(x)", "twice: by an input"),
        ("y = Softmax<axis=0, axis=1>(x)", "attribute 'axis' is defined twice"),
        ("y = ai.onnx.ml.Scaler(x)", "opset import for the domain 'ai.onnx.ml'"),
    ],
)
def test_broken_graphs(body, cause):
    with pytest.raises(InvalidModelError, match=cause):
        load_model(parse(f"g (float x) => (float y) {{ {body} }}"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: m.ClearField("graph"), "no graph"),
        (lambda m: m.ClearField("opset_import"), "opset import"),
        (lambda m: m.opset_import.add(version=2**40), "opset import"),
        (lambda m: m.graph.ClearField("output"), "no outputs"),
        (lambda m: m.graph.input[0].ClearField("type"), "'x' has no type"),
        (lambda m: m.graph.input.append(m.graph.input[0]), "'x' is defined twice"),
        (lambda m: m.graph.initializer.add(name="w"), "'w' is defined twice"),
        (lambda m: m.graph.node[0].ClearField("op_type"), "names no operator"),
    ],
)
def test_broken_models(damage, cause):
    model = dense()
    damage(model)
    with pytest.raises(InvalidModelError, match=cause):
        load_model(model)


@pytest.mark.parametrize("bodies", [[[0]], [[1], [2], [1]]])
def test_recursive_functions(bodies):
    with pytest.raises(InvalidModelError, match="recursive"):
        load_model(with_functions(bodies))


def chain(depth, calls=1):
    return with_functions([[i + 1] * calls for i in range(depth - 1)] + [[]])


def test_function_limits():
    load_model(chain(limits.MAX_FUNCTION_DEPTH))
    for depth in (limits.MAX_FUNCTION_DEPTH + 1, 2000):
        with pytest.raises(LimitError, match="Function calls are nested"):
            load_model(chain(depth))
    with pytest.raises(LimitError, match="more nodes than the limit"):
        load_model(chain(12, calls=10))


def nest(owner, depth):
    """Move the last node of a graph or function into nested Ifs."""
    last = owner.node.pop()
    for _ in range(depth):
        node = owner.node.add(op_type="If", input=["x"], output=last.output)
        owner = node.attribute.add(name="then_branch", type=AttributeProto.GRAPH).g
        owner.output.add(name=last.output[0])
    owner.node.append(last)


@pytest.mark.parametrize("depth", [limits.MAX_SUBGRAPH_DEPTH + 1, 60])
def test_subgraph_limit(tmp_path, depth):
    model = dense()
    nest(model.graph, depth)
    with pytest.raises(LimitError, match=f"{limits.MAX_SUBGRAPH_DEPTH} levels"):
        load_model(save(model, tmp_path / "model.onnx"))


def test_subgraphs_are_counted_through_calls():
    model = chain(2)
    nest(model.graph, 1)
    nest(model.functions[1], limits.MAX_SUBGRAPH_DEPTH - 1)
    load_model(model)
    nest(model.functions[0], 1)
    with pytest.raises(LimitError, match="Subgraphs"):
        load_model(model)


def test_a_graph_passed_to_a_function_counts_at_each_use():
    def model(levels):
        graph = "b () => (float r) { r = Neg(x) }"
        for _ in range(levels):
            graph = f"b () => (float r) {{ r = local.F<branch = {graph}>(x) }}"
        uses = " ".join(
            f"v{i} = If<then_branch: graph = @branch>(c)" for i in range(20)
        )
        return parse(
            f"""g (float x) => (float y) {{ y = If<then_branch = {graph}>(x) }}
            <domain: "local", opset_import: ["": 18]> F<branch>(c) => (v0) {{ {uses} }}"""
        )

    load_model(model(3))
    with pytest.raises(LimitError, match="more nodes"):
        load_model(model(5))
