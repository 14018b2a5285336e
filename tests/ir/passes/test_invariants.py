import numpy as np
import pytest

from tests.harness import Case, check, source_of
from tests.ir.passes.fusing import kinds, scoped


def decoder(operand="x", count="three", condition='""'):
    text = f"""(float[N,4] x, int64 n, bool go) => (y) {{
        rows = Shape<end=1>(x) more_than_rows = Add(rows, three)
        y = Loop({count}, {condition}, x) <body = step (int64 i, bool c, float[N,4] h)
            => (bool more, float[N,4] next) {{
            more = Identity(c)
            keys = MatMul({operand}, w)
            sum = Add(keys, h)
            next = Tanh(sum)
        }}>
    }}"""
    weights = {"w": (4, 4), "three": np.array(3)}
    return Case("", text, weights=weights, inputs={"n": 2, "go": True})


@pytest.mark.parametrize("count", ["three", "more_than_rows"])
def test_a_product_of_outer_values_runs_once(count):
    assert kinds(decoder(count=count)) == ["Linear", "Loop", "Add", "Tanh"]
    check(decoder(count=count))


@pytest.mark.parametrize(
    "changes",
    [{"operand": "h"}, {"count": "n"}, {"count": "rows"}, {"condition": "go"}],
    ids=str,
)
def test_one_that_changes_or_may_never_run_stays(changes):
    assert kinds(decoder(**changes)) == ["Loop", "Linear", "Add", "Tanh"]
    check(decoder(**changes))


def test_one_in_another_module_stays():
    case = scoped(decoder())
    case.model.graph.node[-1].attribute[0].g.node[1].name = "/m/attention/MatMul"
    assert kinds(case) == ["Loop", "Linear", "Add", "Tanh"]


def test_the_code_calls_its_layer_before_the_loop():
    before, _ = source_of(decoder().proto()).split("for _ in range(3):")
    assert "self.linear(x)" in before
