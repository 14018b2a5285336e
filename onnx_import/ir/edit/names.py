"""Renaming inputs and outputs, and refusing names that a model does not have."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from onnx import GraphProto

from onnx_import.errors import OptionError
from onnx_import.ir.load.protos import FreshNames, nested_graphs, real_inputs

_MOST_LISTED = 12


def require_known(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name in known:
            continue
        if close := difflib.get_close_matches(name, known, n=3):
            hint = f" Did you mean {' or '.join(map(repr, close))}?"
        elif 0 < len(known) <= _MOST_LISTED:
            hint = f" Choose from: {', '.join(map(repr, sorted(known)))}."
        else:
            hint = ""
        raise OptionError(f"The model has no {kind} {name!r}.{hint}")


def rename_interface(graph: GraphProto, rename: Mapping[str, str]) -> None:
    interface = {*real_inputs(graph), *(info.name for info in graph.output)}
    require_known(rename, interface, "input or output")
    for name, count in Counter(rename.get(old, old) for old in interface).items():
        if count > 1:
            raise OptionError(
                f"After renaming, {count} values would be called {name!r}."
            )
    # An inner value that already has one of the new names steps aside.
    fresh = FreshNames(graph, reserved=rename.values())
    mapping = {new: fresh.like(new) for new in rename.values()} | dict(rename)
    for each in nested_graphs(graph):
        sparse = [tensor.values for tensor in each.sparse_initializer]
        for item in (
            *each.input,
            *each.output,
            *each.value_info,
            *each.initializer,
            *sparse,
        ):
            if item.name in mapping:
                item.name = mapping[item.name]
        for node in each.node:
            for names in (node.input, node.output):
                names[:] = [mapping.get(name, name) for name in names]
