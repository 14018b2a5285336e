"""Cutting, renaming, and setting the sizes of inputs."""

import numpy as np
import pytest
from onnx import helper

from onnx_import.errors import OptionError, UnsupportedError
from onnx_import.ir.edit import edit_model
from onnx_import.ir.load import load_model
from tests.ir.load.models import dense, parse, random, run

X = random(3, 4)


def edit(model, **options):
    return edit_model(load_model(model), **options).proto


def signature(infos):
    return [helper.printable_value_info(info) for info in infos]


def names(items):
    return [item.name for item in items]


def test_the_loaded_model_is_left_alone():
    file = load_model(dense())
    assert edit_model(file) is file
    edit_model(file, dims={"batch": 1}, outputs=["biased"], rename={"x": "z"})
    assert file.proto == load_model(dense()).proto


def test_two_halves_give_the_whole():
    head, tail = (
        edit(dense(), outputs=["biased", "product"]),
        edit(dense(), inputs=["biased"]),
    )
    assert (names(head.graph.initializer), names(tail.graph.initializer)) == (
        ["w", "b"],
        ["target"],
    )
    assert signature(tail.graph.input) == ["%biased[FLOAT, batchx6]"]
    biased, _ = run(head, x=X)
    np.testing.assert_array_equal(run(tail, biased=biased), run(dense(), x=X))


def test_original_inputs_stay_only_while_they_are_needed():
    model = parse(
        "g (float a, float b, float c) => (float y) { s = Neg(b) t = Add(a, s) y = Add(t, c) }"
    )
    assert names(edit(model, inputs=["s"], outputs=["t"]).graph.input) == ["s", "a"]


def test_a_weight_becomes_an_input():
    cut = edit(dense(), inputs=["x", "b"])
    assert signature(cut.graph.input) == ["%x[FLOAT, batchx4]", "%b[FLOAT, 6]"]
    assert names(cut.graph.initializer) == ["w", "target"]


def test_cutting_one_of_a_nodes_outputs():
    model = parse(
        "g (float[2] x) => (float[1] y) { a, b = Split<num_outputs=2>(x) y = Sub(a, b) }"
    )
    assert (
        run(edit(model, inputs=["b"]), x=np.float32([5, 1]), b=np.float32([2]))[0] == 3
    )


BRANCHING = """g (bool c, float x) => (float y) {
    outer = Neg(x)
    y = If(c) <then_branch = t () => (float r) { inner = Add(outer, x) r = Add(inner, x) },
               else_branch = e () => (float s) { s = Identity(x) }>
    unused = Abs(x)
}"""


def test_what_a_subgraph_captures_is_kept_and_renamed():
    model = edit(parse(BRANCHING), outputs=["y"], rename={"x": "inner", "y": "outer"})
    assert [node.op_type for node in model.graph.node] == ["Neg", "If"]
    assert names(model.graph.output) == ["outer"]
    assert run(model, c=np.array(True), inner=np.array(2, np.float32)) == [2]


@pytest.mark.parametrize(
    ("declared", "expected"), [("<float[2] a>", "%b[FLOAT, 2]"), ("", "%b[FLOAT]")]
)
def test_unsupported_operators_on_both_sides_are_dropped(declared, expected):
    body = "a = my.Decode(x) b = Neg(a) c = Add(b, w) y = my.Report(c)"
    model = parse(f"g (uint8[9] x) => (float y) {declared} {{ {body} }}", w=(2,))
    cut = edit(model, inputs=["b"], outputs=["c"])
    assert [node.op_type for node in cut.graph.node] == ["Add"]
    assert signature(cut.graph.input) == [expected]


def test_an_input_of_unknown_type_is_refused():
    model = parse("g (float x) => (float y) { a = my.Decode(x) y = Neg(a) }")
    with pytest.raises(OptionError, match="type of 'a' is unknown"):
        edit(model, inputs=["a"])


def test_names_can_be_swapped():
    model = edit(dense(), rename={"x": "y", "y": "x"})
    np.testing.assert_array_equal(run(model, y=X), run(dense(), x=X))


def test_a_fixed_dimension_reaches_cut_inputs_and_outputs():
    model = edit(dense(), dims={"batch": 3}, inputs=["hidden"])
    assert signature([*model.graph.input, *model.graph.output]) == [
        "%hidden[FLOAT, 3x6]",
        "%y[FLOAT, 3x2x3]",
    ]


def test_an_input_of_unknown_rank_gets_a_shape():
    model = parse("g (float[] x) => (float[] y) { y = Neg(x) }")
    assert signature(edit(model, shapes={"x": ["n", 2]}).graph.input) == [
        "%x[FLOAT, nx2]"
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": ["hiden"]}, "no value 'hiden'. Did you mean 'hidden'"),
        ({"outputs": ["activation"]}, "is a node.*'hidden'"),
        (
            {"inputs": ["hidden"], "outputs": ["biased"]},
            "No output depends on 'hidden'",
        ),
        ({"dims": {"n": 1}}, "no input dimension 'n'. Choose from: 'batch'"),
        ({"shapes": {"w": [1]}}, "no input 'w'"),
        ({"shapes": {"x": [1]}}, "has 2 dimensions"),
        ({"rename": {"hidden": "h"}}, "no input or output 'hidden'"),
        ({"rename": {"x": "y"}}, "2 values would be called 'y'"),
    ],
)
def test_wrong_options(options, message):
    model = dense()
    model.graph.node[2].name = "activation"
    with pytest.raises(OptionError, match=message):
        edit(model, **options)


def test_a_value_in_a_subgraph_is_no_place_to_cut():
    with pytest.raises(OptionError, match="inside an If"):
        edit(parse(BRANCHING), outputs=["inner"])


def sequence_model(body, **weights):
    return parse(f"g (float[1, 6, 4] x) => (float[] y) {{ {body} }}", **weights)


@pytest.mark.parametrize("length", ["length", 12])
@pytest.mark.parametrize(
    ("body", "weights"),
    [
        ("y = Reshape(x, t)", {"t": [1, -1, 2, 2]}),
        ("y = Reshape(x, t)", {"t": [0, 0, -1, 2]}),
        ("a = Softmax<axis=1>(x) y = Reshape(a, t)", {"t": [1, 6, -1]}),
        ("a = Softmax<axis=1>(x) y = Reshape(a, t)", {"t": [-1, 6, 2, 2]}),
        (
            "s = Shape<end=2>(x) u = Concat<axis=0>(s, t) y = Reshape(x, u)",
            {"t": [2, -1]},
        ),
        ("y = Slice(x, a, b, c)", {"a": [0], "b": [1], "c": [1]}),
        ("y = Slice(x, a, b, c)", {"a": [0], "b": [2**63 - 1], "c": [1]}),
    ],
)
def test_a_size_that_is_not_built_in_changes(body, weights, length):
    model = edit(sequence_model(body, **weights), shapes={"x": [1, length, 4]})
    assert run(model, x=random(1, 12, 4))[0].shape[1] in (1, 12)


@pytest.mark.parametrize("length", ["length", 12])
@pytest.mark.parametrize(
    ("body", "weights"),
    [
        ("y = Reshape(x, t)", {"t": [1, 2, 3, 4]}),
        ("y = Reshape(x, t)", {"t": [1, 4, 6]}),
        ("y = Reshape(x, t)", {"t": [-1, 24]}),
        ("y = Slice(x, a, b, c)", {"a": [0], "b": [6], "c": [1]}),
        ('y = Resize(x, "", "", t)', {"t": [1, 12, 8]}),
        ("y = ScatterND(x, i, u)", {"i": [[0, 5]], "u": (1, 4)}),
    ],
)
def test_a_size_that_is_built_in_is_refused(body, weights, length):
    model = sequence_model(
        f"t0 = Softmax<axis=1>(x) [culprit] {body.replace('(x', '(t0')}", **weights
    )
    with pytest.raises(
        UnsupportedError, match="cannot be changed: .*culprit.*--cut-output"
    ):
        edit(model, shapes={"x": [1, length, 4]})


IN_A_BODY = {
    "branch": """g (float[1, 6, 4] x, bool c) => (float[] y) {
        y = If(c) <then_branch = a () => (r) { n = Softmax<axis=1>(x) [inner] r = Reshape(n, t) },
            else_branch = b () => (r) { r = Reshape(x, t) }>
    }""",
    "loop": """g (float[1, 6, 4] x, bool c) => (float[] y) <int64 twice = {2}> {
        y = Loop(twice, c) <body = b (int64 i, bool go) => (on, r) {
            on = Identity(go) n = Softmax<axis=1>(x) [inner] r = Reshape(n, t)
        }>
    }""",
    "function": """g (float[1, 6, 4] x, bool c) => (float[] y) { y = local.f(x, t) }
    <domain: "local", opset_import: ["": 18]> f(x, t) => (r) {
        n = Softmax<axis=1>(x) [inner] r = Reshape(n, t)
    }""",
}


@pytest.mark.parametrize("body", IN_A_BODY)
def test_sizes_change_inside_a_body_unless_they_are_built_in_there(body):
    def with_target(*sizes):
        return parse(IN_A_BODY[body], imports=', "local": 1', t=list(sizes))

    feed, shapes = {"x": random(1, 5, 4), "c": np.array(True)}, {"x": [1, "length", 4]}
    (actual,) = run(edit(with_target(1, 6, 2, 2), shapes=shapes), **feed)
    weights = np.exp(feed["x"]) / np.exp(feed["x"]).sum(1)
    np.testing.assert_allclose(actual[-1].reshape(1, 5, 4), weights, rtol=1e-5)
    with pytest.raises(UnsupportedError, match="node '.*inner.*', inside"):
        edit(with_target(1, 2, 3, 4), shapes=shapes)


def test_a_batch_and_an_image_size_change_together():
    model = parse(
        "g (float[1, 2, 3, 3] x) => (float[] y) { y = Reshape(x, t) }", t=[1, 2, -1]
    )
    x = random(3, 2, 4, 5)
    (actual,) = run(edit(model, shapes={"x": ["n", 2, "h", "w"]}), x=x)
    np.testing.assert_array_equal(actual, x.reshape(3, 2, 20))
