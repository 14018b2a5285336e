"""A pass must rest on inputs that exercise the model, and a mismatch on valid ones."""

import dataclasses

import numpy as np
import pytest

from onnx_import import convert
from onnx_import.ir.load import load_model
from onnx_import.verify import diagnose
from onnx_import.verify.cases import CaseFinder
from onnx_import.verify.oracle import ONNXRUNTIME
from tests.commands import model, normal
from tests.verify.test_verify import (
    assert_mismatch,
    assert_passes,
    assert_unchecked,
    converted,
    verify,
)

pytestmark = pytest.mark.usefixtures("here")


GUTTED = """
class Gutted(nn.Linear):
    def forward(self, x):
        return super().forward(x) * 0
"""


def gut(monkeypatch):
    """Makes the translation itself faulty, so that no edit gives the fault away."""

    def faulty(file, options, translate=convert.translate):
        right = translate(file, options)
        source = right.source.replace("nn.Linear(", "Gutted(") + GUTTED
        return dataclasses.replace(right, source=source)

    monkeypatch.setattr(convert, "translate", faulty)
    monkeypatch.setattr(diagnose, "translate", faulty)


HIDING = {
    "band": """(float[2, 8] x, float low, float high) => (float[2, 8] y)
    <float[8] bins = {50, 100, 200, 400, 800, 1600, 3200, 6400}, float zero = {0}> {
        a = MatMul(x, w)
        above = Greater(bins, low)
        below = Less(bins, high)
        inside = And(above, below)
        y = Where(inside, a, zero)
    }""",
    "unnamed threshold": """(float[4, 8] x, float t) => (float[?] y)
    <float shift = {20}> {
        a = MatMul(x, w)
        score = Sub(a, shift)
        keep = Greater(score, t)
        flat = Flatten<axis=0>(keep)
        mask = Squeeze(flat)
        y = Compress(a, mask)
    }""",
    "loud input": """(float[4, 8] x) => (float[4, 8] y) <float shift = {100}> {
        a = MatMul(x, w)
        b = Sub(a, shift)
        y = Relu(b)
    }""",
    "long signal": """(float[1, samples] x) => (float[?, 8] y)
    <int64[1] start = {400}, int64[1] end = {416}, int64[1] axis = {1},
     int64[2] rows = {-1, 8}> {
        late = Slice(x, start, end, axis)
        frames = Reshape(late, rows)
        y = MatMul(frames, w)
    }""",
}


@pytest.mark.parametrize("text", HIDING.values(), ids=HIDING)
def test_inputs_are_found_that_reach_a_hidden_layer(text, monkeypatch):
    proto = model(text, w=normal(8, 8))
    converted(proto)
    result = verify()
    assert_passes(result)
    assert "with values that reach more layers" in result.stdout
    gut(monkeypatch)
    converted(proto, "--force")
    assert_mismatch(verify(), "It fails on these inputs:\n  x: float32 [")


def test_a_layer_that_no_input_reaches_is_unchecked():
    text = """(float[4, 8] x) => (float[4, 8] y) <float shift = {2}> {
        a = MatMul(x, w)
        b = Tanh(a)
        c = Sub(b, shift)
        d = Relu(c)
        y = Add(d, x)
    }"""
    converted(model(text, w=normal(8, 8)))
    assert_unchecked(verify(), "a fault there would not show: MatMul 'a_node'")
    converted(model(text, w=normal(8, 8)), "--force", "--cut-output", "a")
    assert_passes(verify())


def test_own_inputs_that_reach_no_layer_are_unchecked():
    converted(model(HIDING["loud input"], w=normal(8, 8)))
    np.savez("quiet.npz", x=normal(4, 8))
    assert_unchecked(verify("--inputs", "quiet.npz"), "do not depend on 1 of the 1")
    np.savez("loud.npz", x=100 * normal(4, 8))
    assert_passes(verify("--inputs", "loud.npz"))


def test_the_layers_of_both_branches_are_reached():
    text = """(float[2, 8] x, bool flag) => (float[2, 8] y) {
        y = If(flag) <
            then_branch = one () => (float[2, 8] a) { a = MatMul(x, v) },
            else_branch = other () => (float[2, 8] b) { b = MatMul(x, w) }>
    }"""
    converted(model(text, v=normal(8, 8), w=normal(8, 8, seed=1)))
    result = verify()
    assert_passes(result)
    assert "(2 of 2)" in result.stdout


def test_a_branch_that_is_never_taken_passes_only_if_its_weight_shows_elsewhere():
    text = """(float[2, 8] x) => (float[2, 8] y) <int64 zero = {0}> {
        count = Size(x)
        is_filled = Greater(count, zero)
        y = If(is_filled) <
            then_branch = one () => (float[2, 8] a) { a = MatMul(x, v) },
            else_branch = other () => (float[2, 8] b) { b = MatMul(x, w) }>
    }"""
    converted(model(text, v=normal(8, 8), w=normal(8, 8, seed=1)))
    assert_unchecked(verify(), "would not show: MatMul 'b'")
    converted(model(text.replace("x, w", "x, v"), v=normal(8, 8)), "--force")
    result = verify()
    assert_passes(result)
    assert "would not show: MatMul 'b'" in result.stdout


POOLED = """(float[1, 2, frames] x) => (float[1, 2, ?] y) {
    a = MaxPool<kernel_shape=[5], strides=[5]>(x)
    y = AveragePool<kernel_shape=[4], strides=[4]>(a)
}"""


def test_enough_frames_are_chosen_for_the_windows():
    converted(model(POOLED))
    assert_passes(verify())


def test_too_few_frames_are_no_mismatch():
    converted(model(POOLED))
    assert_unchecked(verify("--dim", "frames=12"), "too small for the model")


def test_a_rewritten_oracle_is_named():
    text = "(uint8[1, 64] x) => (int32[1, 8] y) { y = MatMulInteger(x, w) }"
    for dtype in (np.int8, np.uint8):
        converted(model(text, w=np.full((64, 8), 127, dtype)), "--force")
        result = verify()
        assert_passes(result)
        assert ("rewritten for this CPU" in result.stdout) == (dtype is np.int8)


def decoder(past, present, total):
    proto = model(
        """(int64[batch_size, sequence_length] input_ids,
            int64[batch_size, total] attention_mask,
            int64[batch_size, sequence_length] position_ids,
            float[batch_size, past_sequence_length, 4] past)
        => (float[batch_size, ?, 4] present, float[batch_size, ?, 50] logits) {
            words = Gather(table, input_ids)
            present = Concat<axis=1>(past, words)
            places = Gather(place_table, position_ids)
            seen = Cast<to=1>(attention_mask)
            last = Constant<value_ints=[-1]>()
            column = Unsqueeze(seen, last)
            visible = Mul(present, column)
            total = ReduceSum(visible)
            hidden = Add(places, total)
            logits = MatMul(hidden, head)
        }""",
        table=normal(50, 4),
        place_table=normal(99, 4),
        head=normal(4, 50),
    )
    graph = proto.graph
    graph.input[1].type.tensor_type.shape.dim[1].dim_param = total
    graph.input[3].name = graph.node[1].input[0] = past
    graph.output[0].name = graph.node[1].output[0] = graph.node[6].input[0] = present
    return proto


@pytest.mark.parametrize(
    "past, present, total",
    [
        ("past_key_values.0.key", "present.0.key", "past_sequence_length + 1"),
        ("past_key_values.0.key", "present.0.key", "total_sequence_length"),
        ("a", "b", "c"),
    ],
)
def test_a_decoder_gets_a_prompt_and_a_step(past, present, total):
    file = load_model(decoder(past, present, total))
    with ONNXRUNTIME.open(file) as run:
        *_, prompt, step = CaseFinder(file, run, {}).find()
    length = prompt.feed["input_ids"].shape[1]
    assert length > 1 and prompt.feed[past].shape[1] == 0
    assert prompt.feed["attention_mask"].tolist() == [[1] * length]
    assert np.array_equal(step.feed[past], prompt.expected[present])
    assert step.feed["input_ids"].shape == (1, 1)
    assert step.feed["position_ids"].tolist() == [[length]]
    assert step.feed["attention_mask"].tolist() == [[1] * (length + 1)]


def test_the_head_size_that_a_decoder_leaves_open_is_found():
    proto = decoder("past_key_values.0.key", "present.0.key", "total_sequence_length")
    proto.graph.input[3].type.tensor_type.shape.dim[2].dim_param = "kv_cache_dim"
    file = load_model(proto)
    with ONNXRUNTIME.open(file) as run:
        finder = CaseFinder(file, run, {})
        assert {
            case.feed["past_key_values.0.key"].shape[2] for case in finder.find()
        } == {4}
    assert not finder.notes
