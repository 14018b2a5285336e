import numpy as np
import pytest
import torch
from onnx import numpy_helper

import onnx_import
from onnx_import.errors import InvalidModelError
from onnx_import.ir.reader.raw import RawNode
from tests.harness import Case, assert_matches, check, each, parse, source_of

BOTH = [{"c": True}, {"c": False}]
TRIPS = [{"n": 3}, {"n": 0}, {"n": 1}]
HEAD = "int64 i, bool go"


@each(
    Case(
        "if",
        """(bool c, float[N,3] x) => (float[N,3] y, float[?,?] z) {
            y, z = If(c) <
                then_branch = g () => (float[N,3] a, float[?,?] b) {
                    a = MatMul(x, w)
                    b = Concat<axis=0>(a, x)
                },
                else_branch = g () => (float[N,3] a, float[?,?] b) {
                    a = Neg(x)
                    b = Identity(w)
                }>
        }""",
        weights={"w": (3, 3)},
        inputs=BOTH,
    ),
    Case(
        "if_on_size",
        """(float[2,N] x) => (y) <int64[1] one = {1}> {
            n = Shape<start=1>(x)
            c = Equal(n, one)
            y = If(c) <
                then_branch = g () => (a) { a = Squeeze(x, one) },
                else_branch = g () => (a) { a = Identity(x) }>
        }""",
        sizes=[{"N": 1}, {"N": 3}],
    ),
    Case(
        "for",
        f"""(float[N,3] x, float[3] h0) => (h, ys) <int64 zero = {{0}}> {{
            shape = Shape(x)
            n = Gather(shape, zero)
            h, ys = Loop(n, "", h0) <body = g ({HEAD}, float[3] h1) => (on, h2, y) {{
                row = Gather(x, i)
                sum = Add(h1, row)
                h2 = Tanh(sum)
                y = Neg(h2)
                on = Identity(go)
            }}>
        }}""",
        sizes=[{"N": 4}, {"N": 0}],
    ),
    Case(
        "while",
        f"""(float x) => (y) <float limit = {{9}}> {{
            c = Less(x, limit)
            y = Loop("", c, x) <body = g ({HEAD}, float a) => (on, b) {{
                b = Add(a, a)
                on = Less(b, limit)
            }}>
        }}""",
        inputs=[{"x": 1}, {"x": 10}],
    ),
    Case(
        "scan",
        """(float[2] s, float[2,4] x, float[4,2] y) => (t, z) {
            t, z = Scan(s, x, y) <
                num_scan_inputs = 2, scan_input_axes = [-1, 0],
                scan_input_directions = [1, 0], scan_output_axes = [-1],
                scan_output_directions = [1],
                body = g (float[2] a, float[2] p, float[2] q) => (b, float[2] c) {
                    c = Mul(a, p)
                    b = Add(c, q)
                }>
        }""",
    ),
    Case(
        "fixed_and_unused_results",
        f"""(int64 n, float[2,3] x) => (y) {{
            y, same, last, all = Loop(n, "", x, w, x) <
                body = g ({HEAD}, float[2,3] a, float[3,3] m, float[2,3] old)
                    => (go, b, m, c, d) {{
                    b = MatMul(a, m)
                    c = Exp(b)
                    d = Neg(c)
                }}>
        }}""",
        weights={"w": (3, 3)},
        inputs=TRIPS,
    ),
)
def test_statements(case, snapshot):
    check(case, snapshot)


@each(
    Case(
        "constant_condition",
        """(float[2] x) => (y) <bool c = {0}> {
            y = If(c) <
                then_branch = g () => (a) { a = Abs(x) },
                else_branch = g () => (a) { a = Neg(x) }>
        }""",
    ),
    Case(
        "axis_that_only_one_branch_has",
        """(bool c, float[2,3] x) => (y) <int64[1] axis = {2}> {
            v = If(c) <
                then_branch = g () => (a) { a = Unsqueeze(x, axis) },
                else_branch = g () => (a) { a = Identity(x) }>
            y = If(c) <
                then_branch = g () => (a) { s = Shape(v)  a = Gather(s, axis) },
                else_branch = g () => (a) { a = Identity(axis) }>
        }""",
        inputs=BOTH,
    ),
    Case(
        "swap",
        f"""(int64 n, float[2] p, float[2] q) => (u, v, old) {{
            u, v, old = Loop(n, "", p, q) <
                body = g ({HEAD}, float[2] a, float[2] b) => (on, c, d, float[2] e) {{
                    on = Identity(go)
                    c = Sub(b, a)
                    d = Identity(a)
                    e = Identity(b)
                }}>
        }}""",
        inputs=TRIPS,
    ),
    Case(
        "growing_state_decides_when_to_stop",
        f"""(float[N] x) => (y, steps) <int64[1] limit = {{9}}, bool c = {{1}}> {{
            y, steps = Loop("", c, x) <body = g ({HEAD}, float[?] a) => (on, b, k) {{
                b = Concat<axis=0>(a, x)
                size = Shape(b)
                on = Less(size, limit)
                k = Identity(i)
            }}>
        }}""",
    ),
    Case(
        "count_and_condition",
        f"""(int64 n, bool c, float[N] x) => (y, ys) <int64 last = {{1}}> {{
            y, ys = Loop(n, c, x) <body = g ({HEAD}, float[N] a) => (on, b, float[N] d) {{
                on = Less(i, last)
                b = Add(a, x)
                d = Neg(a)
            }}>
        }}""",
        inputs=[{"n": n, "c": c} for n in (1, 5, -1) for c in (True, False)],
    ),
    Case(
        "rank_changes",
        f"""(int64 n, float[2] x) => (y, shape) <int64[1] zero = {{0}}> {{
            y = Loop(n, "", x) <body = g ({HEAD}, float[] a) => (on, b) {{
                on = Identity(go)
                b = Unsqueeze(a, zero)
            }}>
            shape = Shape(y)
        }}""",
        inputs=TRIPS,
    ),
    Case(
        "size_from_counter_stays_inside",
        f"""(int64 n, float[1] x) => (shape) <int64[1] zero = {{0}}> {{
            y = Loop(n, "", x) <body = g ({HEAD}, float[?] a) => (on, b) {{
                on = Identity(go)
                size = Unsqueeze(i, zero)
                b = ConstantOfShape(size)
            }}>
            shape = Shape(y)
        }}""",
        inputs=TRIPS,
    ),
    Case(
        "batched_scan_with_lengths",
        """(int64[2] lengths, float[2,3] s, float[2,4,3] x) => (t, y) {
            t, y = Scan(lengths, s, x) <num_scan_inputs = 1, directions = [1],
                body = g (float[3] a, float[3] p) => (float[3] b, float[3] c) {
                    b = Add(a, p)
                    c = Neg(b)
                }>
        }""",
        opset=8,
        inputs={"lengths": [4, 2]},
    ),
    Case(
        "functions_pass_attributes_and_omit_inputs",
        """<ir_version: 10, opset_import: ["": 21, "local": 1]>
        main (bool c, float[N] x) => (y, z) <float low = {0.1}> {
            y = local.Outer<slope = 0.5>(c, x, low)
            z = local.Outer(c, x)
        }
        <domain: "local", opset_import: ["": 21, "local": 1]>
        Outer <slope: float = 0.25> (c, x, low) => (y) {
            v = Clip(x, low)
            y = If(c) <
                then_branch = g () => (a) { a = local.Relu<k: float = @slope>(v) },
                else_branch = g () => (a) { a = local.Relu(v) }>
        }
        <domain: "local", opset_import: ["": 21]>
        Relu <k> (x) => (y) { y = LeakyRelu<alpha: float = @k>(x) }""",
        inputs=BOTH,
    ),
)
def test_results(case):
    check(case)


def branches(then, otherwise):
    return parse(
        f"""(bool c, float[2,3] x) => (y) {{
            y = If(c) <
                then_branch = g () => (a) {{ a = {then} }},
                else_branch = g () => (a) {{ a = {otherwise} }}>
        }}"""
    )


def test_branch_that_cannot_run_raises():
    module = onnx_import.load(branches("MatMul(x, x)", "Neg(x)"))
    x = torch.ones(2, 3)
    assert torch.equal(module(torch.tensor(False), x), -x)
    with pytest.raises(RuntimeError, match="MatMul"):
        module(torch.tensor(True), x)


def test_branch_whose_rank_cannot_be_used_raises():
    model = parse(
        """(float[2,N] x) => (y) <int64[1] one = {1}> {
            n = Shape<start=1>(x)
            c = Equal(n, one)
            v = If(c) <
                then_branch = g () => (a) { a = Squeeze(x, one) },
                else_branch = g () => (a) { a = Identity(x) }>
            y = Concat<axis=0>(v, w)
        }""",
        weights={"w": (3,)},
    )
    assert "y: float32 [5]" in source_of(model)
    module = assert_matches(model, [{"x": np.ones((2, 1), np.float32)}])
    with pytest.raises(RuntimeError, match="Concat"):
        module(torch.ones(2, 2))


def test_branch_prefixes_become_modules():
    prefix = "If_0_then_branch__Inline_0__"
    model = branches(f'MatMul(x, "{prefix}head.weight")', "Neg(x)")
    weight = numpy_helper.from_array(np.eye(3, dtype="f"), f"{prefix}head.weight")
    model.graph.initializer.append(weight)
    assert list(onnx_import.load(model).state_dict()) == ["then_branch.head.weight"]


def test_if_without_a_usable_branch_is_invalid():
    with pytest.raises(InvalidModelError, match="MatMul"):
        source_of(branches("MatMul(x, x)", "MatMul(x, x)"))


def test_nested_loops_are_not_built_exponentially_often(monkeypatch):
    depth = 10
    body = f"b{depth} = Concat<axis=0>(a{depth}, x)"
    for k in range(depth, 0, -1):
        body = f"""r{k} = Loop(n, "", x) <
            body = g (int64 i{k}, bool go{k}, float[?] a{k}) => (go{k}, b{k}) {{ {body} }}>
            b{k - 1} = Concat<axis=0>(r{k}, x)"""
    builds, subgraph = [], RawNode.subgraph
    monkeypatch.setattr(
        RawNode, "subgraph", lambda *args: builds.append(1) or subgraph(*args)
    )
    module = onnx_import.load(parse(f"(int64 n, float[1] x) => (b0) {{ {body} }}"))
    assert len(builds) < depth**2
    result = module(torch.tensor(1), torch.ones(1))
    np.testing.assert_array_equal(result, np.ones(depth + 2))


def counting(name, start=0, step=1, first="Less(start, n)", outputs="y"):
    """A while loop as TensorFlow writes it, over the rows of x."""
    text = f"""(float[N,3] x) => ({outputs}) <int64 start = {{{start}}}, int64 step = {{{step}}},
        int64 zero = {{0}}, float[3] sum = {{0, 0, 0}}> {{
        shape = Shape(x) n = Gather(shape, zero) go = {first}
        last, y = Loop("", go, start, sum) <body = b (int64 i, bool on, int64 t, float[3] a)
                => (again, next, total) {{
            row = Gather(x, t) total = Add(a, row) next = Add(t, step) again = Less(next, n)
        }}>
    }}"""
    return Case(name, text, sizes=[{"N": 1}, {"N": 2}, {"N": 5}])


@pytest.mark.parametrize(
    "case, loop",
    [
        (counting("from_zero"), "in range(x.shape[0])"),
        (counting("from_two", start=2), "in range(x.shape[0] - 2)"),
        (counting("count_is_a_result", outputs="y, last"), "in range(x.shape[0])"),
        (counting("in_twos", step=2), "while"),
        (counting("another_first_test", first="Less(step, n)"), "itertools.count"),
    ],
    ids=lambda item: getattr(item, "name", ""),
)
def test_a_state_that_counts_the_steps_is_a_python_int(case, loop):
    assert loop in source_of(case.proto())
    check(case)


@pytest.mark.parametrize("start", [-np.inf, 1.77113e27])
def test_float_state_is_not_taken_for_a_counter(start):
    graph = f"""(int64 n, float[3,1] x) => (y) {{
        y = Loop(n, "", start) <body = g ({HEAD}, float[1] a) => (go, b) {{
            row = Gather(x, i)
            b = Max(a, row)
        }}>
    }}"""
    check(Case("", graph, weights={"start": np.float32([start])}, inputs=TRIPS))
