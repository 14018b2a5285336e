"""How onnxruntime's search operators call a GPT-2, T5 or Whisper model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import onnx

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.infer import read_type
from onnx_import.ir.reader.raw import RawNode

GPT, T5, WHISPER = range(3)  # the values of model_type
GPT_FEEDS = ("new_tokens", "position_ids", "attention_mask")


class DecoderInputs(NamedTuple):
    feeds: list[Value]
    context: list[Value]
    cache: list[Value]
    buffer: list[Value]  # what a cache of a fixed length needs besides


class Decoding(Node):
    """A decoder, and its state before the first token. Values have a row a prompt.

    It gives the logits and the next cache.
    """

    prompt: Value
    prompt_mask: Value | None = None
    first_logits: Value | None = None  # where the encoder has run the first step
    context: tuple[Value, ...] = ()  # what stays the same at each step
    cache: tuple[Value, ...]
    cache_start: int  # among the decoder's inputs, which have the context around it
    feeds: tuple[str, ...]  # its first inputs, by the search's names for them
    first_decoder: Graph | None = None  # for the first step only
    decoder: Graph

    def inputs_of(self, decoder: Graph) -> DecoderInputs:
        inputs, fed = decoder.inputs, len(self.feeds)
        start, stop = self.cache_start, self.cache_start + len(self.cache)
        end = fed + len(self.cache) + len(self.context)
        context = [*inputs[fed:start], *inputs[stop:end]]
        return DecoderInputs(inputs[:fed], context, inputs[start:stop], inputs[end:])


def read_decoding(
    raw: RawNode, model_type: int, mask: Value | None, decoder_prompt: Value | None
) -> Decoding:
    """Adds the nodes of any encoder."""
    if model_type == GPT:
        return _read_gpt(raw, mask)
    if model_type == T5:
        return _read_t5(raw, mask)
    if model_type == WHISPER:
        prompt = decoder_prompt or _start_tokens(raw)
        outputs = raw.inline("encoder", [raw.input(0), prompt])
        return _after_encoder(raw, prompt, outputs, {})
    raise InvalidModelError(f"model_type must be 0, 1 or 2, not {model_type}")


def _read_gpt(raw: RawNode, mask: Value | None) -> Decoding:
    raw.ignore("decoder_start_token_id")
    prompt = raw.input(0)
    cache = _empty_cache(raw, rank=5)
    types = [_tokens_type()] * len(GPT_FEEDS) + [_cache_type(x) for x in cache]
    has_first = raw.has("init_decoder")
    return Decoding(
        prompt=prompt,
        prompt_mask=mask,
        cache=cache,
        cache_start=len(GPT_FEEDS),
        feeds=GPT_FEEDS,
        first_decoder=_decoder(raw, "init_decoder", types, cache)
        if has_first
        else None,
        decoder=_decoder(raw, "decoder", types, cache),
    )


def _read_t5(raw: RawNode, mask: Value | None) -> Decoding:
    ids, prompt = raw.input(0), _start_tokens(raw)
    mask = mask or _after_left_padding(raw, ids)
    takes_prompt = len(raw.graph_proto("encoder").input) > 2
    outputs = raw.inline(
        "encoder", [ids, mask, prompt] if takes_prompt else [ids, mask]
    )
    named = {"encoder_input_ids": ids, "encoder_attention_mask": mask}
    return _after_encoder(raw, prompt, outputs, named)


def _after_encoder(
    raw: RawNode, prompt: Value, outputs: Sequence[Value], named: dict[str, Value]
) -> Decoding:
    """The encoder gives the keys and values for cross-attention.

    Before them it may give the first logits, its hidden states, and the first cache.
    """
    proto = raw.graph_proto("decoder")
    count, logits = len(proto.output) - 1, None
    if len(outputs) == count:
        cache, memory = _empty_cache(raw, rank=4), outputs
    elif len(outputs) == 2 + 2 * count:
        logits, hidden, *rest = outputs
        cache, memory = tuple(rest[:count]), rest[count:]
        named = named | {"encoder_hidden_states": hidden}
    else:
        raise InvalidModelError("the outputs of its encoder do not fit its decoder")
    trailing = 2 * count + len(_buffer_types(proto))
    names = [info.name for info in proto.input[1:-trailing]]
    if unknown := [name for name in names if name not in named]:
        raise InvalidModelError(f"nothing feeds its decoder's input {unknown[0]!r}")
    leading = [named[name] for name in names]
    takes_one = _declared(proto.input[0], rank=2)[1] == 1
    types = [
        _tokens_type(1 if takes_one else None),
        *map(_per_beam, leading),
        *map(_cache_type, cache),
        *map(_per_beam, memory),
    ]
    return Decoding(
        prompt=prompt,
        first_logits=logits,
        context=(*leading, *memory),
        cache=cache,
        cache_start=1 + len(leading),
        feeds=("new_tokens" if takes_one else "tokens",),
        decoder=_decoder(raw, "decoder", types, cache),
    )


def _decoder(
    raw: RawNode, name: str, types: Sequence[TensorType], cache: Sequence[Value]
) -> Graph:
    proto = raw.graph_proto(name)
    types = [*types, *_buffer_types(proto)]
    if len(proto.input) != len(types) or len(proto.output) != 1 + len(cache):
        raise InvalidModelError(
            f"its {name} must have {len(types)} inputs and {1 + len(cache)} outputs"
        )
    return raw.subgraph(name, types, strict=True)


def _buffer_types(decoder: onnx.GraphProto) -> list[TensorType]:
    """Of the last inputs of a decoder whose cache has a fixed length."""
    names = [info.name for info in decoder.input]
    number = TensorType(DType.INT32, (1,))
    if names[-1:] == ["past_sequence_length"]:
        return [number]
    if names[-3:] == ["past_sequence_length", "beam_width", "cache_indirection"]:
        return [number, number, TensorType(DType.INT32, (None, None, None))]
    return []


def _start_tokens(raw: RawNode) -> Value:
    if (token := raw.int("decoder_start_token_id", -1)) < 0:
        raise InvalidModelError("it needs a decoder_start_token_id")
    shape = constant([raw.input(0).dim(0), 1])
    return raw.op("Expand", constant(token, DType.INT32), shape)


def _after_left_padding(raw: RawNode, ids: Value) -> Value:
    """A mask that keeps padding on the right, which may be the end of the text."""
    is_padding = raw.op("Equal", ids, constant(raw.int("pad_token_id"), ids.dtype))
    is_word = raw.op("Cast", raw.op("Not", is_padding), to=DType.INT32)
    return raw.op("Sign", raw.op("CumSum", is_word, constant(1)))


def _empty_cache(raw: RawNode, rank: int) -> tuple[Value, ...]:
    """Shaped like the decoder's first cache output: [..., rows, heads, length, size]."""
    outputs = raw.graph_proto("decoder").output
    if len(outputs) < 2:
        raise InvalidModelError("its decoder gives no cache")
    *_, heads, _, size = _declared(outputs[1], rank)
    if heads is None or size is None:
        raise InvalidModelError("its decoder must declare the sizes of its heads")
    shape = [2, raw.input(0).dim(0), heads, 0, size][-rank:]
    zeros = raw.op("ConstantOfShape", constant(shape))
    empty = raw.op("Cast", zeros, to=outputs[1].type.tensor_type.elem_type)
    return (empty,) * (len(outputs) - 1)


def _declared(info: onnx.ValueInfoProto, rank: int) -> list[int | None]:
    type = read_type(info.type)
    if (
        not isinstance(type, TensorType)
        or type.shape is None
        or len(type.shape) != rank
    ):
        raise InvalidModelError(
            f"its decoder must declare {rank} axes for {info.name!r}"
        )
    return [size if isinstance(size, int) else None for size in type.shape]


def _tokens_type(length: int | None = None) -> TensorType:
    return TensorType(DType.INT32, (None, length))


def _per_beam(value: Value) -> TensorType:
    return TensorType(value.dtype, value.shape and (None, *value.shape[1:]))


def _cache_type(first: Value) -> TensorType:
    """Its rows and its length change."""
    if first.shape is None:
        return TensorType(first.dtype)
    heads, size = first.dim(-3), first.dim(-1)
    return TensorType(first.dtype, (*first.shape[:-4], None, heads, None, size))
