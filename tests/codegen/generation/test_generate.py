"""generate() gives the tokens that a loop over onnxruntime gives."""

import onnx
import pytest
import torch

import onnx_import
from onnx_import.codegen.runtime.generating import sample
from tests.decoders import DECODERS, NAMES, PROMPTS, greedy, loaded
from tests.harness import snapshot_of

LLAMA = DECODERS / "optimum_llama.onnx"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("prompt", [PROMPTS, PROMPTS[1:, :1]], ids=["batch", "token"])
def test_greedy_tokens(name, prompt):
    expected = greedy([DECODERS / f"{name}.onnx"], prompt, 8)
    assert loaded(name).generate(prompt, max_new_tokens=8).tolist() == expected


@pytest.mark.parametrize("options", [{"flat": True}, {"fuse": False}])
def test_other_forms_of_the_code_generate(options):
    tokens = onnx_import.load(LLAMA, **options).generate(PROMPTS, max_new_tokens=4)
    assert tokens.tolist() == greedy([LLAMA], PROMPTS, 4)


@pytest.mark.parametrize("pattern", ["state{}", "x{}_"])
def test_names_decide_nothing(pattern):
    graph = onnx.load(LLAMA).graph
    names = [value.name for value in [*graph.input, *graph.output]]
    rename = {name: pattern.format(index) for index, name in enumerate(names)}
    tokens = onnx_import.load(LLAMA, rename=rename).generate(PROMPTS, max_new_tokens=4)
    assert tokens.tolist() == greedy([LLAMA], PROMPTS, 4)


@pytest.mark.parametrize("name", NAMES)
def test_padding_on_either_side_changes_no_row(name):
    ids = torch.tensor([[-1, -1, 5, 17], [60, 3, 3, 28], [9, -1, -1, -1]])
    tokens = loaded(name).generate(ids, (ids >= 0).long(), max_new_tokens=5)
    assert torch.equal(tokens[:, :4], ids)
    for row, new in zip(ids, tokens[:, 4:]):
        (alone,) = greedy([DECODERS / f"{name}.onnx"], row[row >= 0][None], 5)
        assert new.tolist() == alone[-5:]


def test_rows_stop_at_an_end_token_and_repeat_it():
    model = loaded("optimum_llama")
    first, second = model.generate(PROMPTS, max_new_tokens=8)[:, 5:].tolist()
    ends = [first[0], second[3]]
    assert not set(ends) & set(second[:3])
    tokens = model.generate(PROMPTS, max_new_tokens=8, eos_token_id=ends)
    assert tokens[:, 5:].tolist() == [first[:1] * 4, second[:4]]
    tokens = model.generate(PROMPTS[1:], max_new_tokens=8, eos_token_id=ends[1])
    assert tokens[0, 5:].tolist() == second[:4]


def test_an_end_token_in_the_prompt_ends_nothing():
    model, mask = loaded("optimum_llama"), torch.tensor([[1, 0, 0, 0, 0], [1] * 5])
    plain = model.generate(PROMPTS, mask, max_new_tokens=2)
    assert 3 not in plain[:, 5:]
    assert torch.equal(model.generate(PROMPTS, mask, 2, eos_token_id=3), plain)


def test_no_new_tokens():
    assert torch.equal(loaded("genai_lfm2").generate(PROMPTS, None, 0), PROMPTS)


def test_the_head_sees_only_the_last_position():
    model, lengths = loaded("genai_llama_int4"), []

    def record(module, inputs, output):
        lengths.append(output[0].shape[1])

    with model.register_forward_hook(record):
        model.generate(PROMPTS, max_new_tokens=2)
    assert lengths == [1, 1]


def test_sampling_follows_the_seed():
    def drawn(seed):
        torch.manual_seed(seed)
        return loaded("optimum_llama").generate(PROMPTS, None, 6, 2.0).tolist()

    assert drawn(0) == drawn(0) != drawn(1)


@pytest.mark.parametrize(
    "temperature, top_k, top_p, shares",
    [
        (None, None, None, [0, 1, 0, 0]),
        (0, 3, None, [0, 1, 0, 0]),
        (1, None, None, [0.1, 0.4, 0.2, 0.3]),
        (0.5, None, None, [1 / 30, 16 / 30, 4 / 30, 9 / 30]),
        (None, 2, None, [0, 4 / 7, 0, 3 / 7]),
        (None, 99, 0.75, [0, 4 / 9, 2 / 9, 3 / 9]),
        (1, None, 0.01, [0, 1, 0, 0]),
    ],
)
def test_tokens_are_drawn_by_their_odds(temperature, top_k, top_p, shares):
    torch.manual_seed(0)
    logits = torch.tensor([0.1, 0.4, 0.2, 0.3]).log().expand(20_000, -1)
    counts = sample(logits, temperature, top_k, top_p).bincount(minlength=4)
    assert (counts / len(logits)).tolist() == pytest.approx(shares, abs=0.015)


@pytest.mark.parametrize("name", NAMES)
def test_code(name, snapshot):
    assert snapshot_of(DECODERS / f"{name}.onnx") == snapshot
