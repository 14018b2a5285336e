"""The source of step() and generate(), which call a model's entries."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.signature import Constants
from onnx_import.codegen.generation.slots import Slot
from onnx_import.codegen.printing.templating import fill
from onnx_import.codegen.python.expr import literal_text
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.state.tree import Module
from onnx_import.ir.analysis.interface import size_name
from onnx_import.ir.analysis.states import State
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value

_LOCALS = ("self", "torch", "dict", "zip", "range", "cache", "present", "batch")


@dataclass
class StepWriter:
    model: Module
    constants: Constants
    ctx: Context

    def stream(self, entry: Entry) -> str:
        """step() for any model with states."""
        others = [value for value in entry.names if value not in entry.past]
        names = Namespace(_LOCALS)
        parameters = {value: names.claim(entry.names[value]) for value in others}
        outputs = {
            index: names.claim(identifier(name, "output"))
            for index, name in enumerate(entry.graph.output_names)
            if index not in entry.present
        }
        carrier, axis = _batch_carrier(others, entry.interface.states)
        zeros, start = self._start(entry, parameters[carrier], carrier)
        return fill(
            "stream",
            parameters=parameters.values(),
            outputs=outputs.values(),
            batch=f"{parameters[carrier]}.shape[{axis}]",
            has_batch=any(None in state.start for state in entry.interface.states),
            zeros=zeros,
            start=start,
            call=self._call(entry, outputs, _arguments(entry, parameters, "**cache")),
            present=self.constants.names([*entry.present.values()]),
        )

    def decoder(self, entry: Entry) -> str:
        """step() for a model of tokens, and generate() if it predicts them."""
        interface = entry.interface
        assert interface.tokens is not None and interface.logits is not None
        arguments = _arguments(entry, _following(entry, "seen > 0"), "**past")
        zeros, start = self._start(entry, "input_ids", interface.tokens)
        return fill(
            "decoder",
            zeros=zeros,
            start=start,
            has_mask=interface.mask,
            has_positions=interface.positions,
            has_last=entry.last,
            call=self._call(entry, {interface.logits: "logits"}, arguments),
            present=self.constants.names([*entry.present.values()]),
            takes_one_token=interface.tokens.dim(1) == 1,
            logits_rank=entry.graph.outputs[interface.logits].rank,
        )

    def _call(self, entry: Entry, outputs: dict[int, str], arguments: list[str]) -> str:
        """Statements that name `outputs`, and leave the next states in `present`."""
        name = entry.routine.name
        call = f"self{'' if name == 'forward' else f'.{name}'}({_listed(arguments)})"
        indices = range(len(entry.graph.outputs))
        first, *_, last = [*entry.present, max(entry.present)]
        if last - first + 1 == len(entry.present):
            targets = [outputs.get(index, "_") for index in indices]
            targets[first : last + 1] = ["*present"]
            return f"{_listed(targets)} = {call}"
        named = (f"{target} = present[{index}]" for index, target in outputs.items())
        states = f"present = [present[i] for i in {tuple(entry.present)}]"
        return "; ".join([f"present = {call}", *named, states])

    def _start(
        self, entry: Entry, source: str, like: Value
    ) -> tuple[dict[str, str], str]:
        """Variables for the states before the first call, and a dict of these."""
        groups: dict[str, list[Slot]] = {}
        for state, slot in zip(entry.interface.states, entry.past.values()):
            arguments = ["batch" if size is None else size for size in state.start]
            if dtype := self._dtype(state.past, like):
                arguments.append(f"dtype={dtype}")
            made = f"{source}.new_zeros({_listed(arguments)})"
            groups.setdefault(made, []).append(slot)
        names = Namespace(entry.names.values())
        zeros = {names.claim("zeros"): made for made in groups}
        tables = [
            f"dict.fromkeys({self.constants.names(slots)}, {name})"
            if slots[1:]
            else f"{{{literal_text(slots[0].name)}: {name}}}"
            for name, slots in zip(zeros, groups.values())
        ]
        return zeros, " | ".join(tables)

    def _dtype(self, state: Value, like: Value) -> str | None:
        """None if it is that of `like`, also after `model.to(dtype)`."""
        precision = self.ctx.precision
        if state.dtype is like.dtype:
            return None
        in_layers, loose = list[str](), list[str]()
        for path, member in self.model.members() if precision.follows(state) else ():
            for key, weight in member.weights.items():
                access = self.model.access((*path, *filter(None, key.split("."))))
                if access and weight.data.dtype is precision.main:
                    (in_layers if member.is_layer else loose).append(access.render({}))
        if weights := in_layers or loose:
            return f"{min(weights, key=len)}.dtype"
        return torch_dtype(state.dtype).render({})


def _following(entry: Entry, has_past: str) -> dict[Value, str]:
    """The tokens, and all inputs that follow from them."""
    interface = entry.interface
    assert interface.tokens is not None
    given = {interface.tokens: "input_ids"}
    if mask := interface.mask:
        given[mask] = _cast("mask", interface.tokens.dtype, mask)
    for value in interface.positions:
        sizes = [d if isinstance(d, int) else "batch" for d in value.shape or ()]
        expand = f".expand({_listed([*sizes[:-1], -1])})" if sizes[1:] else ""
        given[value] = _cast(f"positions{expand}", DType.INT64, value)
    if switch := interface.switch:
        given[switch] = f"torch.full({switch.shape or ()}, {has_past})"
    return given


def _arguments(entry: Entry, given: dict[Value, str], *states: str) -> list[str]:
    """By position up to the first state, and by name from there on."""
    leading = list(itertools.takewhile(given.__contains__, entry.names))
    named = [
        f"{entry.names[v]}={text}" for v, text in given.items() if v not in leading
    ]
    last = ["last=last"] if entry.last else []
    return [*(given[value] for value in leading), *named, *last, *states]


def _batch_carrier(
    inputs: Sequence[Value], states: Sequence[State]
) -> tuple[Value, int]:
    """An input and its axis whose size has the name of the states' batch, or the first."""
    names = {size_name(s.past, s.start.index(None)) for s in states if None in s.start}
    axes = [(value, axis) for value in inputs for axis in range(value.rank or 0)]
    named = [pair for pair in axes if size_name(*pair) in names - {""}]
    free = [
        (value, axis) for value, axis in axes if not isinstance(value.dim(axis), int)
    ]
    return (*named, *free, (inputs[0], 0))[0]


def _cast(source: str, dtype: DType, wanted: Value) -> str:
    if dtype is wanted.dtype:
        return source
    return f"{source}.to({torch_dtype(wanted.dtype).render({})})"


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
