from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import emit_nodes, implements
from onnx_import.codegen.python.annotations import LIST, Annotation
from onnx_import.codegen.python.expr import (
    Expr,
    Name,
    binary,
    lift,
    negation,
    unless,
)
from onnx_import.codegen.python.statements import Evaluate, While
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Value
from onnx_import.ir.nodes.microsoft.search import (
    BeamSearch,
    GreedySearch,
    Sampling,
    Search,
)


@implements(GreedySearch)
@implements(Sampling)
def greedy_search(node: GreedySearch, ctx: Context) -> Expr:
    kind = "SamplingSearch" if isinstance(node, Sampling) else "GreedySearch"
    search = _start(node, kind, ctx)
    _loop(node, search, ctx)
    return search.sequences()


@implements(BeamSearch)
def beam_search(node: BeamSearch, ctx: Context) -> Sequence[Expr]:
    penalty = node.length_penalty
    search = _start(
        node,
        "BeamSearch",
        ctx,
        num_beams=ctx.int(node.beams),
        length_penalty=penalty and unless(ctx.scalar(penalty), 1.0),
        early_stopping=unless(node.early_stopping, False),
        keep_steps=unless(node.gives_steps, False),
    )
    _loop(node, search, ctx)
    results = search.results(ctx.int(node.count))
    sequences, score = ctx.unpack(results, ["sequences", "scores"])
    scores: list[Expr] = [score, search.step_scores()] if node.gives_steps else [score]
    if node.outputs[1].dtype is not DType.FLOAT32:
        scores = [x.to(ctx.dtype(node.outputs[1])) for x in scores]
    return [sequences, *scores]


def _start(node: Search, kind: str, ctx: Context, **settings: Any) -> Expr:
    cache = lift([ctx.tensor(x) for x in node.cache])
    if node.inputs_of(node.decoder).buffer:
        cache = ctx.helper("as_buffers")(cache, ctx.int(node.max_length))
    cache = ctx.let(cache, "cache", LIST)
    rules = list(_rules(node, ctx))
    init = ctx.helper(kind)(
        ctx.tensor(node.prompt),
        cache,
        max_length=ctx.int(node.max_length),
        eos_token_id=node.eos,
        pad_token_id=node.pad,
        **settings,
        rules=ctx.let(rules, "rules", LIST) if rules else None,
        prompt_mask=ctx.optional(node.prompt_mask),
    )
    return ctx.let(init, "search", Annotation(kind))


def _rules(node: Search, ctx: Context) -> Iterator[Expr]:
    """In onnxruntime's order, and without those that are known to change nothing."""
    if node.repetition_penalty and node.repetition_penalty.scalar != 1:
        yield ctx.helper("RepetitionPenalty")(ctx.scalar(node.repetition_penalty))
    if node.no_repeat_ngram_size > 0:
        yield ctx.helper("NoRepeatedNGram")(node.no_repeat_ngram_size)
    if node.allowed:
        yield ctx.helper("AllowedTokens")(ctx.tensor(node.allowed))
    if node.allowed_first:
        masks, length = ctx.tensor(node.allowed_first), ctx.size(node.prompt, 1)
        yield ctx.helper("AllowedFirstTokens")(masks, prompt_length=length)
    if node.min_length and node.min_length.scalar not in (0, 1):
        yield ctx.helper("MinLength")(ctx.int(node.min_length), eos_token_id=node.eos)
    if node.temperature and node.temperature.scalar != 1:
        yield ctx.helper("Temperature")(ctx.scalar(node.temperature))
    if isinstance(node, Sampling):
        yield ctx.helper("TopP")(node.top_p, min_tokens=node.min_tokens, fill=node.fill)
    if isinstance(node, BeamSearch) and node.timestamps and node.logits_processor:
        is_fixed = node.logits_processor.scalar is not None
        yield ctx.helper("WhisperTimestamps")(
            **node.timestamps._asdict(),
            eos_token_id=node.eos,
            enabled=None
            if is_fixed
            else binary(ctx.int(node.logits_processor), "==", 1),
        )


def _loop(node: Search, search: Expr, ctx: Context) -> None:
    """Feed the search with the decoder's results until it is done."""
    if node.first_logits:
        logits = search.repeat(_logits(node.first_logits, node, ctx))
        ctx.emit(Evaluate(search.step(logits, search.cache)))
    if node.first_decoder:
        _decode(node.first_decoder, node, search, ctx)
    if node.context:
        tensors = tuple(map(ctx.tensor, node.context))
        repeated = Name("map")(search.repeat, tensors)
        _bind(node.inputs_of(node.decoder).context, repeated, ctx)
    with ctx.block() as body:
        _decode(node.decoder, node, search, ctx)
    ctx.emit(While(negation(search.done), body))


def _decode(decoder: Graph, node: Search, search: Expr, ctx: Context) -> None:
    inputs = node.inputs_of(decoder)
    for value, feed in zip(inputs.feeds, node.feeds):
        ctx.bind(value, ctx.let(getattr(search, feed), value.name))
    _bind(inputs.cache, search.cache, ctx)
    if inputs.buffer:
        names = ["past_sequence_length", "beam_width", "cache_indirection"]
        variables = ctx.unpack(ctx.helper("buffer_inputs")(search), names)
        for value, var in zip(inputs.buffer, variables):
            ctx.bind(value, var)
    emit_nodes(decoder, ctx)
    for value in decoder.outputs:
        ctx.suggest(value, value.name)
    logits, *cache = decoder.outputs
    step = search.step(_logits(logits, node, ctx), [ctx.tensor(x) for x in cache])
    ctx.emit(Evaluate(step))


def _bind(values: Sequence[Value], items: Expr, ctx: Context) -> None:
    for value, var in zip(values, ctx.unpack(items, [value.name for value in values])):
        ctx.bind(value, var)


def _logits(logits: Value, node: Search, ctx: Context) -> Expr:
    if node.vocabulary in (None, logits.dim(-1)):
        return ctx.tensor(logits)
    return ctx.tensor(logits)[..., : node.vocabulary]
