"""step() and generate(), filled in from their templates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from onnx_import.codegen.generation.calls import CallWriter, Start, call, decode, listed
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.printing.templating import fill
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.ir.analysis.interface import size_name
from onnx_import.ir.analysis.pipeline import Pipeline
from onnx_import.ir.analysis.states import State
from onnx_import.ir.core.graph import Value

_LOCALS = ("self", "torch", "dict", "zip", "range", "cache", "present", "batch")


def stream_methods(entry: Entry, writer: CallWriter) -> str:
    """For any model with states."""
    inputs = [value for value in entry.names if value not in entry.past]
    names = Namespace(_LOCALS)
    parameters = {value: names.claim(entry.names[value]) for value in inputs}
    outputs = {
        index: names.claim(identifier(name, "output"))
        for index, name in enumerate(entry.graph.output_names)
        if index not in entry.present
    }
    states = entry.interface.states
    carrier, axis = _batch_carrier(inputs, states)
    has_batch = any(None in state.start for state in states)
    return fill(
        "stream",
        parameters=parameters.values(),
        outputs=outputs.values(),
        batch=has_batch and f"{parameters[carrier]}.shape[{axis}]",
        start=writer.start(entry, parameters[carrier], carrier),
        call=call(entry, parameters, outputs, "cache"),
        present=writer.present(entry),
    )


def _batch_carrier(
    inputs: Sequence[Value], states: Sequence[State]
) -> tuple[Value, int]:
    """An input and its axis whose size has the name of the states' batch, or the first."""
    names = {size_name(s.past, s.start.index(None)) for s in states if None in s.start}
    axes = [(value, axis) for value in inputs for axis in range(value.rank or 0)]
    named = [pair for pair in axes if size_name(*pair) in names - {""}]
    free = [(v, axis) for v, axis in axes if not isinstance(v.dim(axis), int)]
    return (*named, *free, (inputs[0], 0))[0]


def decoder_methods(entry: Entry, writer: CallWriter) -> str:
    """For one file that predicts tokens from nothing but tokens."""
    assert entry.interface.tokens is not None
    start = writer.start(entry, "input_ids", entry.interface.tokens)
    statements = decode(entry, "input_ids", "past", {}, has_seen=True)
    return fill(
        "decoder",
        sizes=_sizes("input_ids", start.statements + statements),
        start=start,
        call=statements,
        present=writer.present(entry),
        **_prediction(entry),
    )


def _sizes(ids: str, statements: list[str]) -> str:
    has_batch = any(re.search(r"\bbatch\b", statement) for statement in statements)
    return f"batch, new = {ids}.shape" if has_batch else f"new = {ids}.shape[1]"


def _prediction(entry: Entry) -> dict[str, Any]:
    interface = entry.interface
    assert interface.tokens is not None and interface.logits is not None
    return {
        "has_last": entry.last is not None,
        "takes_one_token": interface.tokens.dim(1) == 1,
        "has_length": entry.graph.outputs[interface.logits].rank == 3,
    }


def pipeline_methods(
    pipeline: Pipeline, entries: Sequence[Entry], writer: CallWriter
) -> str:
    """forward() runs the encoder and makes the first call, and step() the later ones."""
    first, later = entries[pipeline.first], entries[pipeline.later]
    assert first.interface.tokens is not None
    ids = "input_ids" if pipeline.encoder is None else "decoder_input_ids"
    names = Namespace()
    results = {
        index: names.claim("hidden")
        for index in dict.fromkeys(pipeline.context.values())
        if index is not None
    }
    context = {
        value: "attention_mask" if index is None else results[index]
        for value, index in pipeline.context.items()
    }
    start = Start([], "")
    if first is later:
        start = writer.start(first, ids, first.interface.tokens)
    opening = start.statements + decode(
        first, ids, start.table, context, has_seen=False
    )
    following = decode(later, "input_ids", "past", context, has_seen=True)
    states = zip(later.interface.states, later.past.values())
    growing = [slot for state, slot in states if not state.is_kept]
    # A merged decoder returns empty tensors for the states that it only reads.
    has_filler = len(later.present) > len(growing)
    return fill(
        "pipeline",
        encoder=None
        if pipeline.encoder is None
        else _encoder(entries[pipeline.encoder], results),
        ids=ids,
        first=[_sizes(ids, opening), *opening],
        first_present=writer.present(first),
        later=[_sizes("input_ids", following), *following],
        later_present=writer.present(later),
        later_has_last=later.last is not None,
        growing=has_filler and writer.constants.names(growing),
        context=list(dict.fromkeys(context[v] for v in later.interface.others)),
        **_prediction(first),
    )


def _encoder(entry: Entry, results: dict[int, str]) -> dict[str, Any]:
    source, *masks = entry.graph.inputs
    name = entry.names[source]
    if not name.startswith(("input", "pixel")):  # which could be one of our own names
        name = "encoder_input"
    given = {source: name} | dict.fromkeys(masks, "attention_mask")
    parameters = [f"{name}: Tensor", "decoder_input_ids: Tensor"]
    arguments, statements = [name, "decoder_input_ids"], call(entry, given, results)
    if masks:
        parameters.append("attention_mask: Tensor | None = None")
        arguments.append("attention_mask")
    return {
        "parameters": listed(parameters),
        "arguments": listed(arguments),
        "ones": masks and f"decoder_input_ids.new_ones({name}.shape[:2])",
        "call": statements,
    }
