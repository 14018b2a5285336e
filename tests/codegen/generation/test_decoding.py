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
    expected = write_cache(past, new, torch.tensor(start), total)
    with torch.inference_mode():
        assert torch.equal(write_cache(past, new, torch.tensor(start), total), expected)
        traced = torch.jit.trace(
            lambda start: write_cache(past, new, start, total), torch.tensor([3, 3])
        )
        assert torch.equal(traced(torch.tensor(start)), expected)
