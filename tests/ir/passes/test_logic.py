import numpy as np

from tests.harness import check, each
from tests.ir.passes.fusing import assert_leaves, formula, leaves

NUMBERS = {"first": [0], "last": [-1], "one": [1], "pair": [0, 0]}
ROWS = [[True, True, True], [False, True, False], [False, False, False]]


def masked(name, body, x="bool[N,3] x", mask=ROWS, to=6):
    body = f"a = Cast<to={to}>(x) {body} y = Cast<to=9>(b)"
    return formula(name, body, x, constants=NUMBERS, inputs={"x": np.array(mask, bool)})


ANY = masked("any", "b = ReduceMax<keepdims=0>(a, last)")
ALL = masked("all_in_a_vector", "r = ReduceMin(a) b = Reshape(r, last)")
SCALAR = masked("copied_scalar", "b = Add(a, first)", "bool x", True, to=7)
NO_ROWS = np.zeros((0, 3))


@leaves(
    (ANY, "Max"),
    (ALL, "Min Reshape"),
    (masked("all_of_none", "b = ReduceMin(a, first)", mask=NO_ROWS), "Min"),
    (masked("max_of_none", "b = ReduceMax(a, first)", mask=NO_ROWS), "Cast Max Cast"),
    (masked("counted", "b = ReduceSum(a, last)"), "Cast Sum Cast"),
    (masked("copied", "b = Add(a, first)", to=7), ""),
    (SCALAR, "Expand"),
    (masked("raised", "b = Add(a, one)", "bool x", False, to=7), "Cast Add Cast"),
    (masked("doubled", "b = Add(a, pair)", "bool x", True, to=7), "Cast Add Cast"),
)
def test_logic(case, expected):
    assert_leaves(case, expected)


@each(ANY, ALL, SCALAR)
def test_code(case, snapshot):
    check(case, snapshot)
