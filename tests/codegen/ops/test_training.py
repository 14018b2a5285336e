import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from tests.harness import Case, check, each

DOMAIN = "ai.onnx.preview.training"


def optimizer(node, states):
    names = [f"{kind}{k}" for kind in "xgvh"[: 2 + states] for k in (1, 2)]
    inputs = ", ".join(f"float[{name[1]}] {name}" for name in names)
    outputs = ", ".join(f"new_{name}" for name in names if name[0] != "g")
    case = Case(
        node.partition("<")[0],
        f"""(float r, int64 t, {inputs}) => ({outputs}) {{
            {outputs} = {DOMAIN}.{node}(r, t, {", ".join(names)})
        }}""",
        inputs=[
            {"t": t} | {name: np.arange(int(name[1])) + 0.5 for name in names[4:]}
            for t in (0, 3)
        ],
    )
    reference = ReferenceEvaluator(case.proto())
    case.expected = lambda *values: [
        result.astype(np.float32)
        for result in reference.run(None, dict(zip(["r", "t", *names], values)))
    ]
    return case


@each(
    optimizer("Adagrad<decay_factor=0.1, norm_coefficient=0.01>", 1),
    Case(
        "Gradient",
        f"""(float[N] a, float[N] b) => (y, da, db) {{
            h = Mul(a, a)
            y = Mul(h, b)
            da, db = {DOMAIN}.Gradient<xs=["a", "b"], y="y">(a, b)
        }}""",
        expected=lambda a, b: [a * a * b, 2 * a * b, a * a],
    ),
)
def test_training(case, snapshot):
    check(case, snapshot)


@pytest.mark.parametrize("mode", ["standard", "nesterov"])
def test_momentum(mode):
    attributes = f'alpha=0.9, beta=0.5, norm_coefficient=0.01, mode="{mode}"'
    check(optimizer(f"Momentum<{attributes}>", 1))


@each(
    optimizer("Adam<norm_coefficient=0.01, norm_coefficient_post=0.1>", 2),
    Case(
        "second_order",
        f"""(float[N] a) => (dd) {{
            y = Sin(a)
            d = {DOMAIN}.Gradient<xs=["a"], y="y">(a)
            dd = {DOMAIN}.Gradient<xs=["a"], y="d">(a)
        }}""",
        expected=lambda a: [-np.sin(a)],
    ),
    Case(
        "inner_value_at_another_point_and_weight",
        f"""(float[2] a, float[2] b) => (dh, dw) <float[2] w = {{2, 3}}> {{
            h = Exp(a)
            p = Mul(h, w)
            y = Mul(p, h)
            dh, dw = {DOMAIN}.Gradient<xs=["h", "w"], y="y">(b, w)
        }}""",
        expected=lambda a, b: [b * np.float32([4, 6]), b * b],
    ),
)
def test_results(case):
    check(case)
