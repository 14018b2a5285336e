"""Weights that several files of one model each hold a copy of."""

from __future__ import annotations

import collections
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Value

MIN_TELLING = 64  # elements; fewer may be equal by chance


@dataclass(eq=False)
class _Constant:
    value: Value
    graph: int
    places: set[object] = field(default_factory=set)  # its name, and where it is read
    digest: bytes = b""
    is_telling: bool = False  # so varied that an equal one is no coincidence


@dataclass
class Twins:
    firsts: dict[Value, Value]  # for each copy, the one in the earliest graph
    # For each graph, the first of those that export the same module as it does.
    families: list[int]


def find_twins(graphs: Sequence[Graph]) -> Twins:
    """Contents that tell nothing, as a norm's ones, count only at one place of one module."""
    constants = [_constants(graph, index) for index, graph in enumerate(graphs)]
    equal = _by_contents(constants)
    families: list[int] = []
    for index, own in enumerate(constants):
        kin = (i for i in range(index) if _are_kin(own, constants[i]))
        families.append(next((families[i] for i in kin), index))
    firsts: dict[Value, Value] = {}
    for copy in (each for own in constants for each in own if each.digest):
        earlier = [c for c in equal[copy.digest] if c.graph < copy.graph]
        in_place = [
            c
            for c in earlier
            if families[c.graph] == families[copy.graph] and c.places & copy.places
        ]
        if found := in_place or (earlier if copy.is_telling else []):
            firsts[copy.value] = firsts.get(found[0].value, found[0].value)
    return Twins(firsts, families)


def _constants(graph: Graph, index: int) -> list[_Constant]:
    found: dict[Value, _Constant] = {}
    has_scopes = any(node.origin.scope for node in graph.walk())
    for node in graph.walk():
        for position, value in enumerate(node.inputs):
            if value.data and value.data.size and value.dtype is not DType.STRING:
                places = found.setdefault(value, _Constant(value, index)).places
                places.update(filter(None, [value.name]))
                if has_scopes:
                    places.add((node.origin.scope, type(node), position))
    return list(found.values())


def _by_contents(constants: list[list[_Constant]]) -> dict[bytes, list[_Constant]]:
    """Reads only those whose type and shape another graph has too."""
    alike = collections.defaultdict(list)
    for each in (each for own in constants for each in own):
        alike[each.value.type].append(each)
    equal = collections.defaultdict(list)
    for type, group in alike.items():
        for each in group if group[0].graph != group[-1].graph else ():
            assert each.value.data is not None
            flat = np.ravel(each.value.data.read())
            digest = hashlib.sha256(str(type).encode())
            digest.update(flat.view(np.uint8).data)
            each.digest = digest.digest()
            each.is_telling = (
                flat.size >= MIN_TELLING
                and each.value.known is None
                and bool((flat != flat[0]).any())
            )
            equal[each.digest].append(each)
    return equal


def _are_kin(first: list[_Constant], second: list[_Constant]) -> bool:
    """Whether most of the matrices of each are also in the other."""
    shared = {c.digest for c in first if c.is_telling} & {c.digest for c in second}
    return all(
        2 * sum(c.digest in shared for c in matrices) > len(matrices)
        for matrices in (
            [c for c in own if (c.value.rank or 0) > 1 and c.value.known is None]
            for own in (first, second)
        )
    )
