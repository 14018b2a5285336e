"""The names of states, as a layer's number and a kind, and short code that lists them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from onnx_import.codegen.python.expr import literal_text
from onnx_import.codegen.python.namespace import identifier

MAX_SPELLED_OUT = 3
_NUMBERED = re.compile(r"(\D+)(0|[1-9]\d{,2})(\D*)")


class Slot(NamedTuple):
    name: str  # of forward's parameter, such as past_key_values_3_key
    layer: int | None  # None if the name has no number
    kind: str  # key
    pattern: str  # past_key_values_{layer}_{kind}


def slot(name: str) -> Slot:
    if not (found := _NUMBERED.fullmatch(name)):
        return Slot(name, None, name, name)
    before, number, after = found.groups()
    kind = after.strip("_") or before.removeprefix("past").strip("_") or "state"
    pattern = f"{before}{{layer}}"
    if after.strip("_"):
        pattern += after.replace(kind, "{kind}")
    else:
        pattern = before.replace(kind, "{kind}", 1) + "{layer}" + after
    return Slot(name, int(number), kind, pattern)


def are_per_layer(slots: Sequence[Slot]) -> bool:
    """Whether several layers' numbers and their kinds tell the states apart."""
    layers = {each.layer for each in slots}
    kinds = {each.kind for each in slots}
    return (
        None not in layers
        and len(layers) > 1
        and len({(each.layer, each.kind) for each in slots}) == len(slots)
        and all(identifier(kind) == kind for kind in kinds)
        and not any(f"past_{kind}" in kinds for kind in kinds)
    )


def as_list(slots: Sequence[Slot]) -> str:
    """The source of a list of the names."""
    items = []
    for run, loops in _runs(slots):
        if len(run) > MAX_SPELLED_OUT:
            items.append(f"*[{_formatted(run)} {loops}]")
        else:
            items += [literal_text(each.name) for each in run]
    is_one_run = len(items) == 1 and items[0].startswith("*")
    return items[0][1:] if is_one_run else f"[{', '.join(items)}]"


def as_table(slots: Sequence[Slot]) -> str:
    """The source of a dict from each name to its layer and kind."""
    tables = []
    for run, loops in _runs(slots):
        kind = "kind" if _kinds(run)[1:] else literal_text(run[0].kind)
        tables.append(f"{{{_formatted(run)}: (layer, {kind}) {loops}}}")
    return " | ".join(tables)


def _formatted(run: Sequence[Slot]) -> str:
    first = run[0]
    kind = "{kind}" if _kinds(run)[1:] else first.kind
    return f'f"{first.pattern.replace("{kind}", kind)}"'


def _runs(slots: Sequence[Slot]) -> Iterator[tuple[Sequence[Slot], str]]:
    """Stretches that hold every kind for every layer, each with its `for` clauses."""
    for _, group in itertools.groupby(slots, lambda each: each.pattern):
        rest = list(group)
        while rest:
            heads = (rest[:end] for end in range(len(rest), 0, -1))
            run, loops = next((h, found) for h in heads if (found := _loops(h)))
            yield run, loops
            rest = rest[len(run) :]


def _loops(run: Sequence[Slot]) -> str:
    layers, kinds = _distinct(each.layer for each in run), _kinds(run)
    is_counted = layers == tuple(range(len(layers)))
    by_layer = f"for layer in {f'range({len(layers)})' if is_counted else layers}"
    by_kind = f"for kind in {literal_text(kinds)}" if kinds[1:] else ""
    pairs = [(each.layer, each.kind) for each in run]
    if pairs == [(layer, kind) for layer in layers for kind in kinds]:
        return f"{by_layer} {by_kind}"
    if pairs == [(layer, kind) for kind in kinds for layer in layers]:
        return f"{by_kind} {by_layer}"
    return ""


def _kinds(run: Sequence[Slot]) -> tuple[object, ...]:
    return _distinct(each.kind for each in run)


def _distinct(items: Iterable[object]) -> tuple[object, ...]:
    return tuple(dict.fromkeys(items))
