"""A method of the model that takes the inputs of one file and gives its outputs."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field

from onnx_import.codegen.dtypes import annotation
from onnx_import.codegen.generation.slots import Slot, slot
from onnx_import.codegen.naming.variables import name_locals
from onnx_import.codegen.python.annotations import Annotation, returned
from onnx_import.codegen.python.expr import Var
from onnx_import.codegen.python.statements import Function
from onnx_import.codegen.state.tree import Routine
from onnx_import.ir.analysis.interface import Interface
from onnx_import.ir.core.graph import MainGraph, Value


@dataclass(eq=False)
class Entry:
    graph: MainGraph
    interface: Interface
    routine: Routine
    names: dict[Value, str] = field(init=False)  # of the parameter for each input
    present: dict[int, Slot] = field(init=False)  # the state that each output becomes
    last: Var | None = None  # its parameter for how many positions get logits
    inputs: str = ""  # the named tuple for its *args and **kwargs, if it takes those

    def __post_init__(self) -> None:
        parameters = self.routine.parameters
        names = name_locals(Function("", parameters, []))
        self.names = {v: names[var] for v, var in zip(self.graph.inputs, parameters)}
        present = {
            state.present: slot(self.names[state.past])
            for state in self.interface.states
            if state.present is not None
        }
        self.present = dict(sorted(present.items()))

    @functools.cached_property
    def past(self) -> dict[Value, Slot]:
        return {s.past: slot(self.names[s.past]) for s in self.interface.states}

    @property
    def is_decoder(self) -> bool:
        """Whether it takes tokens, and leaves states."""
        return bool(self.interface.tokens and self.present)

    def sign(self, method: Function) -> None:
        """Complete the signature of the function that the routine became."""
        method.returns = returned([annotation(v.type) for v in self.graph.outputs])
        if self.inputs:
            method.is_variadic, method.returns = True, Annotation("tuple")
        if self.last:
            method.defaults[self.last] = "0"
