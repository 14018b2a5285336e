"""onnxruntime's operators that generate tokens, by running a decoder in a loop."""

from __future__ import annotations

from typing import Any, NamedTuple

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.operands import refuse
from onnx_import.ir.nodes.microsoft.search_models import (
    GPT,
    WHISPER,
    Decoding,
    read_decoding,
)
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"
DEFAULT_MAX_LENGTH = 4096


class Search(Decoding):
    """Ends each text at `eos`, and pads it to `max_length`."""

    max_length: Value
    eos: int
    pad: int
    vocabulary: int | None  # where the logits may have columns to spare
    min_length: Value | None
    repetition_penalty: Value | None
    no_repeat_ngram_size: int
    allowed: Value | None
    allowed_first: Value | None
    temperature: Value | None = None

    @property
    def gives_new_tensor(self) -> bool:
        return True


class GreedySearch(Search):
    def infer(self) -> TensorType:
        return TensorType(DType.INT32, (self.prompt.dim(0), _size(self.max_length)))


class Sampling(GreedySearch):
    top_p: float
    min_tokens: int
    fill: float


class Timestamps(NamedTuple):
    """The ids of Whisper's special tokens."""

    first: int
    never: tuple[int, ...]
    only_before: tuple[int, ...]


class BeamSearch(Search):
    """Gives the best texts, their scores, and perhaps the scores at each step."""

    beams: Value
    count: Value  # of texts for each prompt
    length_penalty: Value | None
    early_stopping: bool
    gives_steps: bool
    timestamps: Timestamps | None = None
    logits_processor: Value | None = None  # 1 turns the timestamps on

    def infer(self) -> list[TensorType]:
        prompts, dtype = self.prompt.dim(0), self.decoder.outputs[0].dtype
        texts = prompts, _size(self.count)
        types = [
            TensorType(DType.INT32, (*texts, _size(self.max_length))),
            TensorType(dtype, texts),
        ]
        steps = TensorType(dtype, (None, prompts, _size(self.beams), None))
        return [*types, steps] if self.gives_steps else types


def _size(value: Value) -> Dim | None:
    return value.dims[0] if value.dims else None


def _read_search(
    raw: RawNode, decoding: Decoding, repetition_penalty: int
) -> dict[str, Any]:
    """The fields of a Search. Its masks follow the input `repetition_penalty`."""
    eos, pad = raw.int("eos_token_id"), raw.int("pad_token_id")
    if min(eos, pad) < 0:
        raise InvalidModelError("eos_token_id and pad_token_id cannot be negative")
    vocabulary = raw.int("vocab_size", -1)
    return Search(
        **decoding.fields(),
        max_length=raw.optional(1) or constant(DEFAULT_MAX_LENGTH),
        eos=eos,
        pad=pad,
        vocabulary=vocabulary if vocabulary > 0 else None,
        min_length=raw.optional(2),
        repetition_penalty=raw.optional(repetition_penalty),
        no_repeat_ngram_size=raw.int("no_repeat_ngram_size", 0),
        allowed=raw.optional(repetition_penalty + 1),
        allowed_first=raw.optional(repetition_penalty + 2),
    ).fields()


@builder("GreedySearch", domain=DOMAIN)
def greedy_search(raw: RawNode) -> GreedySearch:
    decoding = read_decoding(raw, raw.int("model_type", GPT), raw.optional(6), None)
    return GreedySearch(**_read_search(raw, decoding, repetition_penalty=3))


@builder("Sampling", domain=DOMAIN)
def sampling(raw: RawNode) -> Sampling:
    """Limits: no presence penalty or `filtered_logits`. Seeds are
    ignored; use torch.manual_seed.
    """
    _refuse_outputs(raw, filtered_logits=1)
    if raw.float("presence_penalty", 0.0):
        refuse(raw, presence_mask=7)
    raw.optional(8)  # the seed
    raw.ignore("custom")  # it finds the same tokens from the other end
    temperature = constant(raw.float("temperature", 1.0), DType.FLOAT32)
    return Sampling(
        **greedy_search(raw).replace(temperature=temperature).fields(),
        top_p=raw.float("top_p", 0.0),
        min_tokens=raw.int("min_tokens_to_keep", 0),
        fill=raw.float("filter_value", -1e20),
    )


@builder("BeamSearch", domain=DOMAIN)
def beam_search(raw: RawNode) -> BeamSearch:
    """Limits: Whisper's timestamps need WhisperBeamSearch."""
    model_type = raw.int("model_type", GPT)
    if (processor := raw.optional(11)) and model_type == WHISPER:
        if processor.scalar != 0:
            raise UnsupportedError("logits_processor is not supported")
    return _read_beam_search(raw, model_type)


@builder("WhisperBeamSearch", domain=DOMAIN)
def whisper_beam_search(raw: RawNode) -> BeamSearch:
    """Limits: no `extra_decoding_ids`, `cross_qk` or
    `non_speech_probs`, all of which onnxruntime has only on GPUs.
    """
    _refuse_outputs(raw, cross_qk=3, non_speech_probs=4)
    refuse(raw, "decoder_output_cross_qk", extra_decoding_ids=13)
    raw.ignore("no_speech_token_id")

    def ids(*names: str) -> tuple[int, ...]:
        return tuple(raw.int(f"{name}_token_id", -1) for name in names)

    timestamps = Timestamps(
        first=raw.int("beginning_timestamp_token_id", -1),
        never=ids("no_timestamps", "start_of_lm"),
        only_before=ids("decoder_start", "translate", "transcribe"),
    )
    node = _read_beam_search(raw, raw.int("model_type", WHISPER))
    node = node.replace(temperature=raw.optional(14))
    processor = raw.optional(11)
    if processor is None or processor.scalar not in (None, 1):
        return node
    if timestamps.first < 0:
        raise UnsupportedError("logits_processor needs beginning_timestamp_token_id")
    return node.replace(timestamps=timestamps, logits_processor=processor)


def _read_beam_search(raw: RawNode, model_type: int) -> BeamSearch:
    decoding = read_decoding(raw, model_type, raw.optional(9), raw.optional(10))
    return BeamSearch(
        **_read_search(raw, decoding, repetition_penalty=6),
        beams=raw.optional(3) or constant(1),
        count=raw.optional(4) or constant(1),
        length_penalty=raw.optional(5),
        early_stopping=raw.int("early_stopping", 0) == 1,
        gives_steps=raw.has_output(2),
    )


def _refuse_outputs(raw: RawNode, **outputs: int) -> None:
    for name, index in outputs.items():
        if raw.has_output(index):
            raise UnsupportedError(f"the output {name} is not supported")
