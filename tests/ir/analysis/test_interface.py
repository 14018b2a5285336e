"""States are paired by the flow of data, and plain inputs are left alone."""

import pytest

from onnx_import.ir.analysis.interface import find_interface
from onnx_import.ir.load import load_model
from onnx_import.ir.reader.build import build_graph
from tests.harness import parse


def interface_of(text, **weights):
    graph = build_graph(load_model(parse(text, weights=weights)))
    return find_interface(graph), graph.output_names


@pytest.mark.parametrize(
    "text, expected",
    [
        pytest.param(
            """(float[n, 2, t] a, float[n, 2, 3] b) => (p, q) <int64[1] s = {-3}, int64[1] e = {99}, int64[1] axis = {2}> {
                both = Concat<axis=2>(b, a)  p = Slice(both, s, e, axis)  q = Relu(both)
            }""",
            {"b": ("p", (None, 2, 3))},
            id="window",
        ),
        pytest.param(
            """(float[n, 4] x, float[n, 4] state1, float[n, 4] state2) => (y, p, q) {
                q = Mul(state1, x)  p = Add(state2, q)  y = Mul(p, q)
            }""",
            {"state1": ("q", (None, 4)), "state2": ("p", (None, 4))},
            id="cells",
        ),
        pytest.param(
            """(float[n, t, 4] x, float[n, s, 4] k, bool flag) => (y, p) {
                y, p = If(flag) <
                    then_branch = a () => (u, v) { v = Concat<axis=1>(k, x)  u = Relu(v) },
                    else_branch = b () => (u, v) { v = Identity(x)  u = Relu(v) }
                >
            }""",
            {"k": ("p", (None, 0, 4))},
            id="merged",
        ),
        pytest.param(
            """(float[n, 4] image, float[n, 4] alpha) => (p, q) {
                p = Mul(image, alpha)  q = Relu(alpha)
            }""",
            {},
            id="same shapes",
        ),
        pytest.param(
            """(float[n, s] a, float[n, t] b) => (p, q) {
                p = Concat<axis=1>(a, b)  q = Relu(b)
            }""",
            {},
            id="no effect",
        ),
    ],
)
def test_states(text, expected):
    interface, outputs = interface_of(text)
    found = {s.past.name: (outputs[s.present], s.start) for s in interface.states}
    assert found == expected


def test_token_types_are_no_positions():
    interface, _ = interface_of(
        """(int64[n, t] a, int64[n, t] b, int64[n, t] c) => (y) {
            types = Gather(two, a)  places = Gather(many, b)  words = Gather(table, c)
            x = Sum(types, places, words)  y = MatMul(x, head)
        }""",
        two=(2, 4),
        many=(99, 4),
        table=(7, 4),
        head=(4, 7),
    )
    assert interface.tokens.name == "c" and interface.logits == 0
    assert [value.name for value in interface.positions] == ["b"]
    assert [value.name for value in interface.others] == ["a"]


def test_positions_may_index_a_table_that_is_repeated_for_the_batch():
    """As in GPT-J."""
    text = """(int64[n, t] ids, int64[n, t] p) => (logits) <int64[1] last = {2}, int64[3] wide = {1, 1, 4}, int64[2] ones = {1, 1}> {
        n = Shape<end=1>(ids)  copies = Concat<axis=0>(n, ones)  tables = Tile(angles, copies)
        column = Unsqueeze(p, last)  index = Tile(column, wide)
        rows = GatherElements<axis=1>(tables, index)
        x = Gather(words, ids)  h = Mul(x, rows)  logits = MatMul(h, head)
    }"""
    interface, _ = interface_of(text, angles=(1, 9, 4), words=(7, 4), head=(4, 7))
    assert [value.name for value in interface.positions] == ["p"]
