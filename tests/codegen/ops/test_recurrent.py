import io

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import onnx_import
from onnx_import.errors import InvalidModelError
from tests.harness import Case, assert_matches, check, each, make_feeds, parse

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def weights(kind, directions=1, features=3, hidden=2):
    rows = GATES[kind] * hidden
    return {
        "w": (directions, rows, features),
        "r": (directions, rows, hidden),
        "b": (directions, 2 * rows),
    }


@each(
    Case(
        "lstm",
        """(float[T,N,3] x, float[1,N,2] h0, float[1,N,2] c0) => (y, h, c) {
            y, h, c = LSTM<hidden_size=2>(x, w, r, b, "", h0, c0)
        }""",
        weights=weights("LSTM"),
    ),
    Case(
        "padded_gru",
        """(float[4,3,3] x, int32[3] lengths) => (y, h) {
            y, h = GRU<hidden_size=2, direction="bidirectional", linear_before_reset=1>(
                x, w, r, b, lengths
            )
        }""",
        weights=weights("GRU", 2),
        inputs={"lengths": [2, 0, 3]},
    ),
    Case(
        "reset_before_linear",
        """(float[T,N,3] x) => (h) { "", h = GRU<hidden_size=2>(x, w, r, b) }""",
        weights=weights("GRU"),
    ),
)
def test_recurrent(case, snapshot):
    check(case, snapshot)


ACTIVATIONS = {"Relu": 0, "Tanh": 0, "Sigmoid": 0, "Softsign": 0, "Softplus": 0}
ACTIVATIONS |= {
    "LeakyRelu": 1,
    "Elu": 1,
    "Affine": 2,
    "ScaledTanh": 2,
    "HardSigmoid": 2,
}


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.data())
def test_any_settings_match_onnxruntime(data):
    def draw(*options):
        return data.draw(st.sampled_from(options))

    kind, direction = draw(*GATES), draw("forward", "reverse", "bidirectional")
    sides, is_lstm = 1 + (direction == "bidirectional"), kind == "LSTM"
    attributes = {"hidden_size": 2, "direction": f'"{direction}"'}
    stored = weights(kind, sides) | {"p": (sides, 6)}
    operands = ["x", "w", "r", draw("b", '""'), draw("lengths", '""'), draw("h0", '""')]
    operands += [draw("c0", '""')] * is_lstm
    if kind == "GRU":
        attributes["linear_before_reset"] = draw(1, 0)
    if draw(False, True):
        count = {"RNN": 1, "GRU": 2, "LSTM": 3}[kind] * sides
        # onnxruntime's RNN reads alpha and beta by position, against the specification.
        choices = [a for a, n in ACTIVATIONS.items() if kind != "RNN" or not n]
        names = [draw(*choices) for _ in range(count)]
        attributes["activations"] = str(names).replace("'", '"')
        for index, name in enumerate(["activation_alpha", "activation_beta"]):
            if used := sum(ACTIVATIONS[entry] > index for entry in names):
                attributes[name] = [draw(0.25, 0.5) for _ in range(used)]
        attributes["clip"] = draw(0.7, 3.0)
        if is_lstm:
            attributes["input_forget"] = draw(0, 1)
            operands.append(draw("p", '""'))
    listed = ", ".join(f"{name}={value}" for name, value in attributes.items())
    outputs = "y, h, c" if is_lstm else "y, h"
    model = parse(
        f"""(float[4,3,3] x, int32[3] lengths, float[{sides},3,2] h0, float[{sides},3,2] c0)
        => ({outputs}) {{ {outputs} = {kind}<{listed}>({", ".join(operands)}) }}""",
        draw(7, 14, 22),
        stored,
    )
    lengths = [draw(4, 1, 2, 0) for _ in range(3)]
    assert_matches(model, make_feeds(model, [{"lengths": lengths}]), tolerance=1e-4)


@pytest.mark.parametrize("clip", ["", ", clip=9.0"])
def test_batch_first_layout_also_swaps_the_states(clip):
    def model(layout, x, state):
        return parse(
            f"""(float[{x}] x, float[{state}] h0) => (y, h, c) {{
                y, h, c = LSTM<hidden_size=2, direction="bidirectional", layout={layout}{clip}>(
                    x, w, r, b, "", h0
                )
            }}""",
            weights=weights("LSTM", 2),
        )

    x, h0 = torch.randn(4, 5, 3), torch.randn(2, 5, 2)
    y, h, c = assert_matches(model(0, "4,5,3", "2,5,2"))(x, h0)
    swapped = onnx_import.load(model(1, "5,4,3", "5,2,2"))
    expected = y.permute(2, 0, 1, 3), h.transpose(0, 1), c.transpose(0, 1)
    actual = swapped(x.transpose(0, 1), h0.transpose(0, 1))
    torch.testing.assert_close(tuple(actual), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("folded", [True, False])
@pytest.mark.parametrize("kind", GATES)
def test_an_exported_layer_gets_its_own_weights_back(kind, folded):
    original = getattr(nn, kind)(3, 5, bidirectional=True)
    file = io.BytesIO()
    torch.onnx.export(
        original,
        (torch.zeros(4, 2, 3),),
        file,
        dynamo=False,
        do_constant_folding=folded,
        input_names=["x"],
        dynamic_axes={"x": {0: "T", 1: "N"}},
    )
    module = assert_matches(onnx.load_from_string(file.getvalue()))
    (layer,) = (m for m in module.modules() if isinstance(m, type(original)))
    torch.testing.assert_close(layer.state_dict(), original.state_dict())
    assert len(module.state_dict()) == len(original.state_dict())


@pytest.mark.parametrize("layout", [0, 1])
def test_a_single_step_runs_as_a_cell_and_more_steps_still_run(layout):
    def case(steps):
        x, state = (f"2,{steps}", "2,1") if layout else (f"{steps},2", "1,2")
        text = f"""(float[{x},3] x, float[{state},2] h0, float[{state},2] c0) => (y, h, c) {{
            y, h, c = LSTM<hidden_size=2, layout={layout}>(x, w, r, b, "", h0, c0)
        }}"""
        return Case("", text, weights=weights("LSTM")).proto()

    single, plain = onnx_import.load(case(1)), onnx_import.load(case("T"))
    assert [type(m.lstm).__name__ for m in (single, plain)] == [
        "SingleStepLSTM",
        "LSTM",
    ]
    plain.load_state_dict(single.state_dict())
    for steps in (1, 3):
        inputs = [*map(torch.from_numpy, make_feeds(case(steps))[0].values())]
        with torch.profiler.profile() as profile:
            y, h, c = single(*inputs)
        assert ("aten::lstm" in {e.name for e in profile.events()}) == (steps > 1)
        torch.testing.assert_close((y, h, c), tuple(plain(*inputs)))
        assert y.data_ptr() != h.data_ptr()


def test_two_calls_share_one_layer():
    case = Case(
        "twice",
        """(float[T,N,3] a, float[T,N,3] z) => (y) {
            "", h = RNN<hidden_size=2>(a, w, r, b)
            y = RNN<hidden_size=2, direction="reverse">(z, w, r, b, "", h)
        }""",
        weights=weights("RNN"),
    )
    assert [type(layer) for layer in check(case).children()] == [nn.RNN]


def test_weights_of_another_hidden_size_are_refused():
    model = parse(
        "(float[T,N,3] x) => (y) { y = LSTM<hidden_size=4>(x, w, r) }",
        weights={"w": np.ones((1, 8, 3), "f"), "r": np.ones((1, 8, 2), "f")},
    )
    with pytest.raises(InvalidModelError, match=r"must be float32 \[1, 16, 3\]"):
        onnx_import.load(model)
