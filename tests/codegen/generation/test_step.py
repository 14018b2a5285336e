"""step() carries a model's states from call to call, and forward() takes them as the file does."""

import copy
import inspect

import numpy as np
import onnx
import pytest
import torch
from torch.utils.checkpoint import checkpoint

import onnx_import
from onnx_import.codegen.generation.slots import as_list, as_table, slot
from tests.decoders import (
    DECODERS,
    NAMES,
    PROMPTS,
    call,
    empty_cache,
    following,
    loaded,
)
from tests.harness import parse, session, snapshot_of
from tests.values import assert_same


@pytest.mark.parametrize("name", NAMES)
def test_steps_give_the_logits_of_one_call(name):
    model = loaded(name)
    whole, _ = model.step(PROMPTS)
    first, cache = model.step(PROMPTS[:, :2])
    model.step(PROMPTS[:, 4:], cache)  # leaves the cache as it is
    second, _ = model.step(PROMPTS[:, 2:], cache)
    torch.testing.assert_close(torch.cat([first, second], 1), whole)


@pytest.mark.parametrize("name", ["optimum_llama", "genai_lfm2"])
def test_gradients_flow_through_the_cache_and_through_checkpointing(name):
    def gradients(model, parts):
        cache, loss = None, 0
        for ids in PROMPTS.tensor_split(parts, 1):
            logits, cache = model.step(ids, cache)
            loss += logits.square().mean(-1).sum()
        return torch.autograd.grad(loss, list(model.parameters()))

    expected = gradients(loaded(name), 1)
    saving = copy.deepcopy(loaded(name))
    for layer in saving.model.layers:
        layer.forward = lambda *x, f=layer.forward: checkpoint(
            f, *x, use_reentrant=False
        )
    torch.testing.assert_close(gradients(saving, 2), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_the_cache_follows_the_type_and_the_device(name):
    model = copy.deepcopy(loaded(name)).to("meta", torch.bfloat16)
    _, cache = model.step(PROMPTS.to("meta"))
    logits, _ = model.step(PROMPTS[:, :1].to("meta"), cache)
    assert logits.is_meta and logits.dtype == torch.bfloat16


def file_call(name):
    """A second call by the file's own inputs, and what onnxruntime returns for it."""
    runtime = session(onnx.load(DECODERS / f"{name}.onnx"))
    known = empty_cache(runtime, 2) | following(PROMPTS[:, :4].numpy(), 4)
    results = call(runtime, known)
    for past in ("past", "past_key_values"):
        known |= {key.replace("present", past): x for key, x in results.items()}
    known |= following(PROMPTS.numpy(), 1)
    inputs = {
        value.name.replace(".", "_"): torch.tensor(known[value.name])
        for value in runtime.get_inputs()
    }
    return inputs, list(call(runtime, known).values())


@pytest.mark.parametrize("name", NAMES)
@torch.no_grad()
def test_forward_takes_the_inputs_by_position_and_by_name(name):
    model, (inputs, expected) = loaded(name), file_call(name)
    assert list(inspect.signature(model.forward).parameters) == list(inputs)
    for count in (0, 4, len(inputs)):
        named = dict(reversed(list(inputs.items())[count:]))
        assert_same(model(*list(inputs.values())[:count], **named), expected, 1e-4)
    with pytest.raises(TypeError, match=list(inputs)[-1]):
        model(*list(inputs.values())[:-1])
    with pytest.raises(TypeError, match="labels"):
        model(**inputs, labels=PROMPTS)


@torch.no_grad()
def test_forward_compiles_and_exports():
    model, (inputs, expected) = loaded("genai_lfm2"), file_call("genai_lfm2")
    arguments = tuple(inputs.values())
    compiled = torch.compile(model, fullgraph=True, backend="eager")
    assert_same(compiled(*arguments), expected, 1e-4)
    free = {name: {0: torch.export.Dim.DYNAMIC} for name in inputs}
    exported = torch.export.export(model, arguments, dynamic_shapes=free).module()
    doubled = exported(*(torch.cat([x, x]) for x in arguments))
    assert_same([x[2:] for x in doubled], expected, 1e-4)


STREAM = parse(
    """(float[1, batch, 4] c, float[steps, batch, 3] x, float[1, batch, 4] h)
    => (float[1, batch, 4] a, float[steps, 1, batch, 4] y, float[1, batch, 4] b) {
        y, a, b = LSTM<hidden_size=4>(x, w, r, "", "", h, c)
    }""",
    weights={"w": (1, 16, 3), "r": (1, 16, 4)},
)


@torch.no_grad()
def test_a_stream_in_pieces_is_the_whole(snapshot):
    model, x = onnx_import.load(STREAM), torch.randn(5, 2, 3)
    zeros = np.zeros((1, 2, 4), "f")
    (expected,) = session(STREAM).run(["y"], {"x": x.numpy(), "h": zeros, "c": zeros})
    first, cache = model.step(x[:2])
    second, _ = model.step(x[2:], cache)
    assert_same([torch.cat([first, second])], [expected], 1e-5)
    assert snapshot_of(STREAM) == snapshot


@pytest.mark.parametrize(
    "names",
    [
        [f"past_{layer}_{kind}" for layer in range(9) for kind in ("k", "v")],
        [f"past_{kind}_{layer}" for kind in ("key", "value") for layer in (2, 5, 11)],
        ["a_0_k", "a_0_v", "a_1_v", "a_1_k", "b_2_conv", "a_3_k", "past_4", "past_5"],
    ],
)
def test_tables_of_names_keep_their_order(names):
    slots = [slot(name) for name in names]
    assert eval(as_list(slots)) == names
    table = eval(as_table(slots))
    assert list(table.items()) == [(s.name, (s.layer, s.kind)) for s in slots]
