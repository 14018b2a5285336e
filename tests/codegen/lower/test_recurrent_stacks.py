import io

import onnx
import pytest
import torch
from torch import nn

from tests.harness import Case, assert_matches, check
from tests.ir.passes.fusing import kinds

pytestmark = pytest.mark.filterwarnings("ignore")


class Wrapper(nn.Module):
    def __init__(self, rnn):
        super().__init__()
        self.rnn = rnn

    def forward(self, x, *states):
        state = states[0] if len(states) == 1 else states or None
        return self.rnn(x, state)


@pytest.mark.parametrize(
    ("rnn", "states"),
    [
        (nn.LSTM(3, 2, 3, batch_first=True, bidirectional=True), 2),
        (nn.GRU(3, 2, 2, batch_first=True), 0),
        (nn.RNN(3, 2, 4, bias=False), 1),
    ],
    ids=["lstm", "gru", "rnn"],
)
def test_a_stack_of_layers_is_one_module_with_the_original_keys(rnn, states):
    original, file = Wrapper(rnn).eval(), io.BytesIO()
    state = torch.ones(rnn.num_layers * (1 + rnn.bidirectional), 4, 2)
    inputs = torch.ones(4, 4, 3), *(state.clone() for _ in range(states))
    torch.onnx.export(original, inputs, file, dynamo=False)
    model = onnx.load_from_string(file.getvalue())
    assert kinds(Case("stack", model)) == ["RecurrentLayer"]
    module = assert_matches(model)
    assert repr(module.rnn) == repr(rnn)
    torch.testing.assert_close(module.state_dict(), original.state_dict())


@pytest.mark.parametrize(
    ("outputs", "second", "layers"),
    [
        ("y, h1", "v, s", 1),
        ("y, a", "v, s", 2),
        ("y", "w, r", 2),
        ("y", 'v, s, "", "", h1', 2),
    ],
    ids=["inner_state", "inner_steps", "tied", "state_passed_up"],
)
def test_layers_are_stacked_only_where_nothing_is_lost(outputs, second, layers):
    text = f"""(float[T,N,2] x) => ({outputs}) {{
        one = Constant<value_ints=[1]>()
        steps, h1 = RNN<hidden_size=2>(x, w, r) a = Squeeze(steps, one)
        y = RNN<hidden_size=2>(a, {second})
    }}"""
    case = Case("pair", text, weights=dict.fromkeys("wrvs", (1, 2, 2)))
    assert kinds(case).count("RecurrentLayer") == layers
    check(case)
