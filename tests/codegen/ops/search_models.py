"""Tiny models in onnxruntime's search operators.

Their logits depend on every input of the decoder, so a wrong mask, position or cache
row changes the tokens.
"""

import numpy as np
from onnx import TensorProto, helper

from tests.harness import Case

VOCABULARY, EOS, PAD = 12, 5, 0
TYPES = {
    "ids": "int32[B,S]",
    "features": "float[B,S,4]",
    "max_length": "int32[1]",
    "min_length": "int32[1]",
    "beams": "int32[1]",
    "count": "int32[1]",
    "length_penalty": "float[1]",
    "repetition_penalty": "float[1]",
    "allowed": "int32[V]",
    "allowed_first": "int32[B,V]",
    "mask": "int32[B,S]",
    "prompt": "int32[B,P]",
    "processor": "int32[1]",
    "temperature": "float[1]",
    "seed": "int32[1]",
}
OUTPUTS = {
    "sequences": "int32[B,N,L]",
    "text": "int32[B,L]",
    "scores": "float[B,N]",
    "steps": "float[T,B,K,V]",
}


def weights(vocabulary=VOCABULARY):
    shapes = {"words": (vocabulary, 4), "places": (32, 4), "head": (4, vocabulary)}
    return shapes | {"w": (4, 12), "b": (12,)}


def gpt(activation="Sin"):
    return f"""gpt (
        int32[B,S] input_ids, int32[B,S] position_ids, int32[B,T] attention_mask,
        float[2,B,2,P,2] past_0
    ) => (float[B,S,{VOCABULARY}] logits, float[2,B,2,T,2] present_0) {{
        embedded = Gather(words, input_ids)
        placed = Gather(places, position_ids)
        x = Add(embedded, placed)
        attended, present_0 = com.microsoft.Attention<num_heads=2, unidirectional=1>(
            x, w, b, attention_mask, past_0
        )
        bounded = {activation}(attended)
        logits = MatMul(bounded, head)
    }}"""


def _decoder_layer(ids, past="", mask='""'):
    return f"""
        x = Gather(words, {ids})
        attended, present_key_self_0, present_value_self_0 =
            com.microsoft.MultiHeadAttention<num_heads=1, unidirectional=1>(
                x, x, x, b {past and ', "", "", past_key_self_0, past_value_self_0'}
            )
        crossed = com.microsoft.MultiHeadAttention<num_heads=1>(
            attended, {past or "present"}_key_cross_0, {past or "present"}_value_cross_0,
            "", {mask}
        )
        mixed = Add(attended, crossed)
        logits = MatMul(mixed, head)"""


def _caches(*names):
    return ", ".join(
        f"float[B,1,{name},4] {when}_{part}_{kind}_0"
        for name in names
        for when, kind in [name.split("_")]
        for part in ("key", "value")
    )


def encoder(kind, vocabulary=VOCABULARY, runs_decoder=True):
    """`kind` is t5 or whisper."""
    is_t5 = kind == "t5"
    inputs = "int32[B,E] encoder_input_ids, int32[B,E] encoder_attention_mask"
    inputs = inputs if is_t5 else "float[B,E,4] encoder_input_ids"
    outputs = _caches("present_cross")
    body = f"""
        encoder_hidden_states = {"Gather(words," if is_t5 else "Tanh("} encoder_input_ids)
        axis = Constant<value_ints=[1]>()
        present_key_cross_0 = Unsqueeze(encoder_hidden_states, axis)
        present_value_cross_0 = Cos(present_key_cross_0)"""
    if runs_decoder:
        inputs += ", int32[B,S] decoder_input_ids"
        outputs = f"""float[B,S,{vocabulary}] logits, float[B,E,4] encoder_hidden_states,
            {_caches("present_self")}, {outputs}"""
        mask = "encoder_attention_mask" if is_t5 else '""'
        body += _decoder_layer("decoder_input_ids", mask=mask)
    return f"encoder ({inputs}) => ({outputs}) {{ {body} }}"


def decoder(kind, vocabulary=VOCABULARY, length=1, more=""):
    mask = "encoder_attention_mask" if kind == "t5" else '""'
    leading = f"int32[B,E] {mask}," if kind == "t5" else ""
    return f"""decoder (
        int32[B,{length}] input_ids, {leading} {more} {_caches("past_self", "past_cross")}
    ) => (float[B,S,{vocabulary}] logits, {_caches("present_self")}) {{
        {_decoder_layer("input_ids", "past", mask)}
    }}"""


def search(name, operator, operands, outputs, feeds, fixed=None, **attributes):
    """`operands` has a - for each that is left out. Those in `fixed` are constants."""
    fixed = fixed or {}
    names = [x for x in operands.split() if x != "-" and x not in fixed]
    inputs = ", ".join(f"{TYPES[x]} {x}" for x in names)
    results = ", ".join(f"{OUTPUTS[x]} {x}" for x in outputs.split())
    attributes = {"eos_token_id": EOS, "pad_token_id": PAD} | attributes
    listed = ", ".join(f"{key}={value}" for key, value in attributes.items())
    text = f"""({inputs}) => ({results}) {{
        {", ".join(outputs.split())} = com.microsoft.{operator}<{listed}>(
            {", ".join(operands.replace("-", '""').split())}
        )
    }}"""
    return Case(name, text, opset=17, weights=weights() | fixed, inputs=feeds)


def on_shared_buffer(model):
    """Rewrite the decoder as onnxruntime's tools do for GPUs."""
    (graph,) = (a.g for a in model.graph.node[0].attribute if a.name == "decoder")
    names = ["past_sequence_length", "beam_width", "cache_indirection"]
    graph.input.extend(
        helper.make_tensor_value_info(x, TensorProto.INT32, None) for x in names
    )
    for node in graph.node:
        if node.op_type == "Attention":
            node.input.extend(["", "past_sequence_length"])
            node.attribute.append(helper.make_attribute("past_present_share_buffer", 1))
        elif "past_key_self_0" in node.input:
            node.input.extend(["past_sequence_length", "cache_indirection"])
    return model


def random_feeds(count, vocabulary=VOCABULARY):
    """Values for every input in `TYPES`."""
    rng, feeds = np.random.default_rng(0), []
    for _ in range(count):
        batch, length, beams = rng.integers(1, 5, 3)
        ids = rng.integers(1, VOCABULARY, (batch, length + 1))
        ids[0, 0] = ids[-1, -1] = PAD
        ids[:, length // 2] = 7  # no row is all padding
        feeds.append(
            {
                "ids": ids,
                "features": rng.standard_normal((batch, length, 4)),
                "max_length": [length + rng.integers(4, 14)],
                "min_length": [rng.integers(0, length + 4)],
                "beams": [beams],
                "count": [rng.integers(1, beams + 1)],
                "length_penalty": [rng.choice([1, 0, 0.6, 2])],
                "repetition_penalty": [rng.choice([1, 1.5, 0.8])],
                "allowed": (rng.random(vocabulary) < 0.9)
                & (np.arange(vocabulary) != PAD),
                "allowed_first": rng.random((batch, vocabulary)) < 0.7,
                "mask": (rng.random(ids.shape) < 0.7) | (ids == 7),
                "prompt": rng.integers(1, vocabulary, (batch, rng.integers(1, 3))),
                "processor": [rng.integers(0, 4) > 0],
                "temperature": [rng.choice([1, 0.5, 2])],
                "seed": [3],
            }
        )
    return feeds
