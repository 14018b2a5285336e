"""Decide what a model with states gets, and gather it for the printer."""

from __future__ import annotations

from collections.abc import Iterable

from onnx_import.codegen.context import Context
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.signature import Constants, gather_states
from onnx_import.codegen.generation.steps import StepWriter
from onnx_import.codegen.printing.render import Additions
from onnx_import.codegen.printing.templating import formatted_methods
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.lines import blackened
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.analysis.interface import Interface

_BINDING_IMPORTS = ("import inspect", "from collections import namedtuple")


def is_decoder(interface: Interface) -> bool:
    """Whether it takes tokens beside its states."""
    return bool(interface.states and interface.tokens)


def add_generation(entry: Entry, ctx: Context, reserved: Iterable[str]) -> Additions:
    interface, model = entry.interface, entry.routine.module
    assert model is not None
    additions, constants = Additions(), Constants(Namespace(reserved))
    if is_decoder(interface) and gather_states(entry, constants):
        additions.imports += _BINDING_IMPORTS
        additions.uses.append(helpers.use("Cache"))
        additions.per_layer.update(state.past.name for state in interface.states)
        additions.per_layer.update(entry.graph.output_names[i] for i in entry.present)
    methods, writer = [], StepWriter(model, constants, ctx)
    if entry.inputs:
        name = entry.routine.name
        signature = f"inspect.signature({entry.inputs}.__new__)"
        methods.append(f"    {name}.__signature__ = {signature}  # for torch.export\n")
    is_free = {"step", "generate"}.isdisjoint(model.children)
    is_closed = interface.states and not any(s.is_kept for s in interface.states)
    if is_free and is_closed:
        if interface.logits is not None and not interface.others:
            methods.append(writer.decoder(entry))
            additions.uses += [helpers.use("sample"), F]
        else:
            methods.append(writer.stream(entry))
    if methods:
        additions.methods = formatted_methods("\n".join(methods))
    if constants.lines:
        additions.constants = blackened("\n".join(constants.lines)).rstrip("\n")
    additions.names.update(constants.defined)
    return additions
