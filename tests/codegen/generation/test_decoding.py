"""What makes decoding fast changes no result."""

import pytest
import torch

from onnx_import.codegen.runtime.attention import write_cache
from tests.decoders import PROMPTS, loaded


def test_a_compiled_step_serves_every_length():
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    model, ids, cache = loaded("genai_llama_int4"), PROMPTS, None
    step = torch.compile(model.step, fullgraph=True, backend=backend)
    with torch.inference_mode():
        for _ in range(8):
            logits, cache = step(ids, cache)
            ids = logits[:, -1:].argmax(-1)
    assert len(graphs) <= 3  # the prompt, the first token and all others
    assert torch.equal(ids, model.generate(PROMPTS, max_new_tokens=8)[:, -1:])


def test_generated_tokens_can_be_trained_on():
    tokens = loaded("optimum_llama").generate(PROMPTS, max_new_tokens=2)
    assert not tokens.is_inference()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("start", "total"), [([3, 3], 5), ([3, 1], 5), ([1, 1], 5), ([3, 3], 6)]
)
def test_caches_are_written_alike_in_inference_mode(start, total):
    past, new = torch.randn(2, 2, 3, 4), torch.randn(2, 2, 2, 4)
    past.room = []
    expected = write_cache(past, new, torch.tensor(start), total)
    with torch.inference_mode():
        assert torch.equal(write_cache(past, new, torch.tensor(start), total), expected)
        traced = torch.jit.trace(
            lambda start: write_cache(past, new, start, total), torch.tensor([3, 3])
        )
        assert torch.equal(traced(torch.tensor(start)), expected)


def memory_of(cache):
    return {state.untyped_storage().data_ptr() for state in cache[1].values()}


@torch.inference_mode()
def test_steps_append_to_the_memory_that_the_first_one_took():
    model = loaded("genai_llama_int4")
    _, first = model.step(PROMPTS)
    _, second = model.step(PROMPTS[:, :1], first)
    _, third = model.step(PROMPTS[:, :2], second)
    assert memory_of(first) == memory_of(third)
    assert len(memory_of(first)) == len(first[1])


@torch.inference_mode()
def test_two_continuations_of_one_cache_leave_each_other_alone():
    model = loaded("genai_llama_int4")
    _, cache = model.step(PROMPTS[:, :3])
    _, wanted = model.step(PROMPTS[:, 3:4], cache)
    model.step(PROMPTS[:, :1], cache)
    logits, _ = model.step(PROMPTS[:, 4:], wanted)
    torch.testing.assert_close(logits, model.step(PROMPTS)[0][:, 4:])


def test_a_cache_outgrows_its_spare_rows():
    rows, cache = torch.randn(1, 2, 200, 4), torch.zeros(1, 2, 0, 4)
    cache.room = []
    with torch.inference_mode():
        for start in range(0, 200, 5):
            new = rows[:, :, start : start + 5]
            cache = write_cache(cache, new, torch.tensor([start]), start + 5)
    assert torch.equal(cache, rows)


@torch.inference_mode()
def test_forward_returns_states_of_their_own():
    model = loaded("genai_llama_int4")
    past = [torch.zeros(2, 1, 0, 16) for _ in model.step(PROMPTS)[1][1]]
    _, *present = model(PROMPTS, torch.ones_like(PROMPTS), *past)
    assert all(state.is_contiguous() for state in present)
