"""Two decoders share their methods, and T5's first block shares its class."""

import random

import numpy as np
import onnx
import pytest
import torch

import onnx_import
from tests.decoders import DECODERS, PROMPTS, call, greedy
from tests.harness import session, source_of, without_loading

T5 = DECODERS / "t5"
ENCODER, FIRST, LATER = (
    T5 / f"{name}_model.onnx" for name in ("encoder", "decoder", "decoder_with_past")
)
MASK = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
START = PROMPTS[:, :2]
BIAS = "block.0.layer.0.SelfAttention.relative_attention_bias.weight"


def context():
    feed = {"input_ids": PROMPTS.numpy(), "attention_mask": MASK}
    (hidden,) = call(session(onnx.load(ENCODER)), feed).values()
    return {"encoder_hidden_states": hidden, "encoder_attention_mask": MASK}


def test_t5_generates_and_trains_its_position_bias():
    model, mask = onnx_import.load(T5), torch.from_numpy(MASK)
    tokens = model.generate(PROMPTS, START, mask, max_new_tokens=8)
    assert tokens.tolist() == greedy([FIRST, LATER], START, 8, **context())
    model(PROMPTS, START, mask)[0].square().sum().backward()
    for side in ("encoder", "decoder"):
        assert model.get_parameter(f"{side}.{BIAS}").grad.any()


def test_a_hook_sees_every_step():
    model, calls = onnx_import.load(T5), []
    model.decoder.block[1].register_forward_hook(lambda *_: calls.append(1))
    model.generate(PROMPTS, START, max_new_tokens=3)
    assert len(calls) == 3


def with_step_added(model, choices):
    """A Tanh after some layer, product or transposition inside a block."""
    nodes = model.graph.node
    kinds = ("MatMul", "Transpose", "Relu")
    inside = [
        i for i, n in enumerate(nodes) if "block" in n.name and n.op_type in kinds
    ]
    index = choices.choice(inside)
    node, name = nodes[index], nodes[index].output[0]
    added = onnx.helper.make_node("Tanh", ["plain"], [name], f"{node.name}_tanh")
    node.output[0] = "plain"
    nodes.insert(index + 1, added)


@pytest.mark.parametrize("seed", range(8))
def test_decoders_that_differ_keep_their_own_results(seed):
    encoder, *decoders = map(onnx.load, (ENCODER, FIRST, LATER))
    with_step_added(decoders[seed % 2], random.Random(seed))
    model = onnx_import.load([encoder, *decoders])

    known = context() | {"input_ids": START.numpy()}
    first = call(session(decoders[0]), known)
    known |= {k.replace("present", "past_key_values"): x for k, x in first.items()}
    later = call(session(decoders[1]), known | {"input_ids": PROMPTS[:, 2:3].numpy()})

    logits, cache = model(PROMPTS, START, torch.from_numpy(MASK))
    found = logits, model.step(PROMPTS[:, 2:3], cache)[0]
    for ours, theirs in zip(found, (first, later)):
        scale = np.abs(theirs["logits"]).max()
        np.testing.assert_allclose(ours.detach(), theirs["logits"], atol=1e-4 * scale)


def test_code(snapshot):
    assert without_loading(source_of(T5)) == snapshot
