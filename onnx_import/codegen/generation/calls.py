"""The source with which step() calls an entry, and makes what that needs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.signature import Constants
from onnx_import.codegen.generation.slots import Slot
from onnx_import.codegen.lower.precision import Precision
from onnx_import.codegen.python.expr import literal_text
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.state.tree import Module
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.microsoft.grouped_attention import WriteCache


class Start(NamedTuple):
    """The states before the first call."""

    statements: list[str]
    table: str  # a dict of them


@dataclass
class CallWriter:
    model: Module
    constants: Constants
    precision: Precision

    def present(self, entry: Entry) -> str:
        """The names of the states that a call leaves in `present`."""
        return self.constants.names([*entry.present.values()])

    def start(self, entry: Entry, source: str, like: Value) -> Start:
        """On the device of `source`, which is the input `like`."""
        groups: dict[str, list[Slot]] = {}
        for state, slot in zip(entry.interface.states, entry.past.values()):
            arguments = ["batch" if size is None else size for size in state.start]
            if state.past.dtype is not like.dtype:
                arguments.append(f"dtype={self._dtype(state.past)}")
            zeros = f"{source}.new_zeros({listed(arguments)})"
            groups.setdefault(zeros, []).append(slot)
        names = Namespace(entry.names.values())
        statements, tables = list[str](), list[str]()
        for zeros, slots in groups.items():
            name = names.claim("zeros")
            statements.append(f"{name} = {zeros}")
            if any(entry.past[past] in slots for past in _written_caches(entry)):
                statements.append(f"{name}.room = []")  # see write_cache
            if slots[1:] and not tables:  # the later groups take their names back
                slots = [*entry.past.values()]
            if slots[1:]:
                tables.append(f"dict.fromkeys({self.constants.names(slots)}, {name})")
            else:
                tables.append(f"{{{literal_text(slots[0].name)}: {name}}}")
        if len(tables) == 1:
            return Start(statements, tables[0])
        name = names.claim("start")
        statements += [f"{name} = {tables[0]}", *(f"{name} |= {t}" for t in tables[1:])]
        return Start(statements, name)

    def _dtype(self, state: Value) -> str:
        """That of a weight, so that the state follows `model.to(dtype)`."""
        in_layers, loose = list[str](), list[str]()
        for path, member in self.model.members():
            for key, weight in member.weights.items():
                access = self.model.access((*path, *filter(None, key.split("."))))
                if access and weight.data.dtype is self.precision.main:
                    (in_layers if member.is_layer else loose).append(access.render({}))
        if self.precision.follows(state) and (weights := in_layers or loose):
            return f"{min(weights, key=len)}.dtype"
        return torch_dtype(state.dtype).render({})


def _written_caches(entry: Entry) -> set[Value]:
    nodes = entry.graph.nodes
    return {n.past for n in nodes if isinstance(n, WriteCache) and n.past in entry.past}


def call(
    entry: Entry, given: Mapping[Value, str], outputs: Mapping[int, str], past: str = ""
) -> list[str]:
    """Statements that name `outputs`, and leave the next states in `present`."""
    leading = list(itertools.takewhile(given.__contains__, entry.names))
    arguments = [given[value] for value in leading]
    arguments += [f"{entry.names[v]}={given[v]}" for v in given if v not in leading]
    if entry.last:
        arguments.append("last=last")
    if past:
        arguments.append(f"**{past}")
    method = "" if entry.routine.name == "forward" else f".{entry.routine.name}"
    result = f"self{method}({listed(arguments)})"
    targets = [outputs.get(index, "_") for index in range(len(entry.graph.outputs))]
    states = list(entry.present)
    if states and states[-1] - states[0] >= len(states):  # other outputs lie among them
        return [
            f"present = {result}",
            *(f"{target} = present[{index}]" for index, target in outputs.items()),
            f"present = [present[i] for i in {tuple(states)}]",
        ]
    if states:
        targets[states[0] : states[-1] + 1] = ["*present"]
    return [f"{listed(targets)} = {result}"]


def decode(
    entry: Entry, ids: str, past: str, context: Mapping[Value, str], *, has_seen: bool
) -> list[str]:
    """Statements that give `logits` for the `new` tokens in `ids`, after `seen` others."""
    interface = entry.interface
    assert interface.tokens is not None and interface.logits is not None
    seen, total = ("seen", "seen + new") if has_seen else ("0", "new")
    statements, given = [], {interface.tokens: ids}
    if mask := interface.mask:
        statements.append(f"mask = {ids}.new_ones(batch, {total})")
        given[mask] = _cast("mask", interface.tokens.dtype, mask)
    if interface.positions:
        statements.append(
            f"positions = torch.arange({seen}, {total}, device={ids}.device)"
        )
    for value in interface.positions:
        sizes = [d if isinstance(d, int) else "batch" for d in value.shape or ()]
        expand = f".expand({listed([*sizes[:-1], -1])})" if sizes[1:] else ""
        given[value] = _cast(f"positions{expand}", DType.INT64, value)
    if switch := interface.switch:
        is_later = "seen > 0" if has_seen else "False"
        given[switch] = f"torch.full({switch.shape or ()}, {is_later})"
    given.update((value, context[value]) for value in interface.others)
    return statements + call(entry, given, {interface.logits: "logits"}, past)


def _cast(source: str, dtype: DType, wanted: Value) -> str:
    if dtype is wanted.dtype:
        return source
    return f"{source}.to({torch_dtype(wanted.dtype).render({})})"


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
