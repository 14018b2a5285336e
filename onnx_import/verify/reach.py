"""Measuring whether the compared outputs depend on the model's layers.

An output that is empty, constant or saturated matches a wrong translation too. So the
oracle runs again with one layer at a time switched off. A layer is idle if every
output still passes the comparison, since a fault in it would then pass as well.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import onnx.inliner

from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify.cases import Case
from onnx_import.verify.compare import Tolerance, compare
from onnx_import.verify.layers import (
    Gate,
    Layer,
    add_gates,
    one_of_each_kind_first,
    weighted_layers,
)
from onnx_import.verify.oracle import Feed, Rejected, Run, Runtime

# Effort is counted and not timed, so that a verdict is the same on every machine.
_EFFORT = 2e8
_WEIGHTS_PER_INPUT_ELEMENT = 50  # that take about as long to run
_PROBED_LAYERS = (6, 64)  # at least, and at most
_TRIED_VARIATIONS = (16, 96)
_MINOR_SHARE = 0.05  # of the probed weights
_MARGIN = 2  # the generated code may be off by one tolerance in the other direction


@dataclass(frozen=True)
class Reach:
    layers: list[Layer]
    probed: list[Layer]
    idle: list[Layer]
    added: list[Case]  # the variations that brought a layer into play

    @property
    def is_enough(self) -> bool:
        """Trained models have dead corners, but their main layers must count.

        Scripted code repeats a layer in branches that the declared inputs cannot take,
        so it is enough that one use of such a weight shows.
        """
        shown = {layer.weight for layer in self.probed if layer not in self.idle}
        idle = [x for x in self.idle if not (x.is_in_subgraph and x.weight in shown)]
        largest = {layer.operator: layer for layer in reversed(self.layers)}
        if any(layer in idle for layer in largest.values()):
            return False
        total = sum(layer.weight.size for layer in self.probed)
        return sum(layer.weight.size for layer in idle) <= _MINOR_SHARE * total


def measure_reach(
    file: ModelFile,
    runtime: Runtime,
    tolerance: Tolerance,
    cases: Sequence[Case],
    variations: Iterable[Case],
) -> Reach:
    """`variations` are tried while layers are idle; they lack expected outputs."""
    if file.proto.functions:  # a gate's flag cannot be seen from inside a function
        inlined = onnx.inliner.inline_local_functions(file.proto)
        file = dataclasses.replace(file, proto=inlined)
    layers = weighted_layers(file.proto)
    if not layers:
        return Reach([], [], [], [])
    cases = sorted(cases, key=lambda case: case.size)
    weights = sum(math.prod(tensor.dims) for tensor in protos.all_tensors(file.proto))
    runs = _EFFORT / (weights + _WEIGHTS_PER_INPUT_ELEMENT * cases[0].size)
    probed = one_of_each_kind_first(layers)[: int(np.clip(runs, *_PROBED_LAYERS))]
    gates = list(dict.fromkeys(gate for layer in probed for gate in layer.gates))
    unseen, added = gates, []
    with runtime.open(file, edit=functools.partial(add_gates, gates=gates)) as run:
        probe = _Probe(run, gates, tolerance)
        for case in cases:
            unseen = probe.unseen(probe.case(case), unseen) if unseen else []
        last_run = probe.runs + 2 * np.clip(runs, *_TRIED_VARIATIONS)
        for variation in variations:
            if not unseen or probe.runs >= last_run:
                break
            try:
                case = probe.case(variation)
            except Rejected:
                continue
            # One run with all of them closed rules out most variations.
            if case.is_telling and probe.shows(case, unseen):
                remaining = probe.unseen(case, unseen)
                if remaining != unseen:
                    unseen = remaining
                    added.append(case)
    idle = [layer for layer in layers if not set(layer.gates).isdisjoint(unseen)]
    return Reach(layers, probed, idle, added)


class _Probe:
    def __init__(self, run: Run, gates: Sequence[Gate], tolerance: Tolerance) -> None:
        self._run, self._gates = run, gates
        self._tolerance = Tolerance(
            *(_MARGIN * part for part in dataclasses.astuple(tolerance))
        )
        self.runs = 0

    def _outputs(self, feed: Feed, closed: Collection[Gate]) -> Feed:
        self.runs += 1
        return self._run(feed | {g.flag: np.array(g in closed) for g in self._gates})

    def case(self, case: Case) -> Case:
        """With the outputs that this runtime gives while every gate is open."""
        return dataclasses.replace(case, expected=self._outputs(case.feed, ()))

    def shows(self, case: Case, closed: Collection[Gate]) -> bool:
        try:
            outputs = self._outputs(case.feed, closed)
        except Rejected:
            return True
        return not all(
            compare(outputs[name], value, self._tolerance).is_close
            for name, value in case.expected.items()
        )

    def unseen(self, case: Case, gates: Sequence[Gate]) -> list[Gate]:
        return [gate for gate in gates if not self.shows(case, [gate])]
