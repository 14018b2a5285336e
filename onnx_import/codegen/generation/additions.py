"""Decide what a model with states gets, and gather it for the printer."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.generation import steps
from onnx_import.codegen.generation.calls import CallWriter
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.joining import hand_over, name_second_methods
from onnx_import.codegen.generation.merging import merge_methods
from onnx_import.codegen.generation.rotary import pass_angles_together
from onnx_import.codegen.generation.signature import (
    Constants,
    gather_states,
    keep_last_logits,
)
from onnx_import.codegen.printing.render import Additions
from onnx_import.codegen.printing.templating import formatted_methods
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.lines import blackened
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.python.symbols import F
from onnx_import.codegen.state.tree import Routine
from onnx_import.ir.analysis.interface import Interface
from onnx_import.ir.analysis.pipeline import Pipeline
from onnx_import.ir.core.graph import MainGraph


def make_entries(
    graphs: Sequence[MainGraph],
    interfaces: Sequence[Interface],
    roots: Sequence[Routine],
    pipeline: Pipeline | None,
    ctx: Context,
) -> list[Entry]:
    """Before the placeholders are resolved, since a head's `last` is passed as one."""
    entries = list(
        map(Entry, graphs, pipeline.interfaces if pipeline else interfaces, roots)
    )
    name_second_methods(entries)
    if pipeline is not None:
        hand_over(pipeline, entries)
    # The later calls of a pipeline are given one token, so they have no logits to spare.
    for entry in [entries[pipeline.first]] if pipeline else entries:
        if entry.is_decoder:
            keep_last_logits(entry, ctx)
    return entries


def add_generation(
    entries: Sequence[Entry], pipeline: Pipeline | None, ctx: Context, class_name: str
) -> Additions:
    model = entries[0].routine.module
    assert model is not None
    additions, constants = Additions(), Constants(Namespace([class_name]))
    methods = []
    # Those that take states come first, so that their table is the one called PAST.
    for entry in sorted(entries, key=lambda entry: not entry.past):
        if entry.is_decoder and gather_states(entry, constants):
            pass_angles_together(entry.routine)
            additions.uses.append(helpers.use("Cache"))
            additions.per_layer.update(value.name for value in entry.past)
            additions.per_layer.update(
                entry.graph.output_names[i] for i in entry.present
            )
        if entry.inputs:
            additions.imports.append("from collections import namedtuple")
        if entry.inputs and len(entries) == 1:
            additions.imports.append("import inspect")
            signature = f"inspect.signature({entry.inputs}.__new__)"
            methods.append(
                f"    forward.__signature__ = {signature}  # for torch.export\n"
            )
    if pipeline is not None and not entries[pipeline.first].past:
        merge_methods(entries[pipeline.first].routine, entries[pipeline.later].routine)
    if {"step", "generate"}.isdisjoint(model.children):
        writer = CallWriter(model, constants, ctx.precision)
        methods += _steps(entries, pipeline, writer, additions)
    if methods:
        additions.methods = formatted_methods("\n".join(methods))
    if constants.lines:
        additions.constants = blackened("\n".join(constants.lines)).rstrip("\n")
    additions.names.update(constants.defined)
    return additions


def _steps(
    entries: Sequence[Entry],
    pipeline: Pipeline | None,
    writer: CallWriter,
    additions: Additions,
) -> list[str]:
    entry, *others = entries
    interface, sample = entry.interface, helpers.use("sample")
    if pipeline is not None:
        additions.uses += [sample, F] if pipeline.encoder is None else [sample]
        return [steps.pipeline_methods(pipeline, entries, writer)]
    if others or not interface.states or any(s.is_kept for s in interface.states):
        return []
    if interface.logits is None or interface.others:
        return [steps.stream_methods(entry, writer)]
    additions.uses += [sample, F]
    return [steps.decoder_methods(entry, writer)]
