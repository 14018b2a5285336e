"""Freeing a batch size, with proof that each sample gets the result it had before.

The batch is followed from node to node. Every other value keeps the contents that it has
in the original model, so constants and size arithmetic stay valid. A node without a rule
for the axis that holds the batch is refused.
"""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from onnx import FunctionProto, GraphProto, NodeProto

from onnx_import.errors import UnsupportedError
from onnx_import.ir.edit.batch.rules import BAKED, RULES, expand_input
from onnx_import.ir.edit.batch.step import Position, Step, Unprovable, require
from onnx_import.ir.edit.bodies import (
    Bodies,
    Body,
    fresh_names,
    input_names,
    output_names,
)
from onnx_import.ir.edit.refusals import cutting_before, describe_path
from onnx_import.ir.edit.values import Values
from onnx_import.ir.load import ModelFile, protos
from onnx_import.ir.load.structure import normalise
from onnx_import.ir.reader.support import opset_versions


def free_batch(
    file: ModelFile, input_axes: Mapping[str, int], count: int, *, freeze_shapes: bool
) -> dict[str, int]:
    """Rewrite nodes made for `count` samples. Returns each output's batch axis.

    With `freeze_shapes`, Shape goes on giving the old size; otherwise it is refused.
    A refusal leaves the model as it was.
    """
    model = file.proto
    opset = opset_versions(model).get("", 1)
    walk = _Walk(
        Values(file), Bodies(model), fresh_names(model), count, freeze_shapes, opset
    )
    given = {name: _Fact(Position(axis)) for name, axis in input_axes.items()}
    try:
        for fact in walk.on_trial().through(model.graph, given):
            if fact.unfit:
                raise fact.unfit
    except _Obstacle as obstacle:
        raise UnsupportedError(
            f"The batch size of {next(iter(input_axes))!r} cannot be changed: "
            f"{describe_path(obstacle.path)} {obstacle.reason}. Call the model on "
            f"{'one sample' if count == 1 else f'{count} samples'} at a time, "
            f"or {cutting_before(obstacle.operand)}."
        ) from None
    facts = zip(output_names(model.graph), walk.through(model.graph, given))
    normalise(model)  # puts the added nodes before their readers
    return {name: fact.position.axis for name, fact in facts if fact.position}


@dataclass
class _Obstacle(Exception):
    path: Sequence[NodeProto]  # the node, and those that it lies in
    operand: str  # with which the batch enters the outermost of them
    reason: str


class _Fact(NamedTuple):
    """What is known of one value."""

    position: Position | None = None
    unfit: _Obstacle | None = None  # why it would surprise as an output of the model


@dataclass(frozen=True)
class _Walk:
    values: Values
    bodies: Bodies
    fresh: protos.FreshNames
    count: int
    freeze_shapes: bool
    opset: int
    is_trial: bool = False  # it changes nothing
    path: tuple[NodeProto, ...] = ()  # the nodes that it is in, innermost first
    operand: str = ""

    def on_trial(self) -> _Walk:
        return dataclasses.replace(self, is_trial=True)

    def obstacle(self, reason: str) -> _Obstacle:
        return _Obstacle(self.path, self.operand, reason)

    def through(self, body: Body, given: Mapping[str, _Fact]) -> list[_Fact]:
        """The facts about a body's outputs, from those about what it reads."""
        facts, values = dict(given), self.values.of(body)
        assert values is not None
        positions = {
            name: fact.position for name, fact in given.items() if fact.position
        }
        nodes, _ = protos.needed_nodes(body, output_names(body))
        if not self.is_trial:
            protos.keep_nodes(body, nodes)  # a dead node could fail on the new size
        for node in nodes:
            read = {
                name: facts[name]
                for name in sorted(protos.reads(node))
                if name in facts
            }
            batched = [name for name, fact in read.items() if fact.position]
            if not batched:
                if inherited := next(iter(read.values()), None):
                    facts.update(dict.fromkeys(node.output, inherited))
                continue
            walk = dataclasses.replace(
                self, path=(node, *self.path), operand=self.operand or batched[0]
            )
            # On trial, a rule rewrites a copy of the node in a graph of its own.
            place = (
                (GraphProto(), copy.deepcopy(node)) if self.is_trial else (body, node)
            )
            step = Step(*place, self.fresh, self.opset, self.count, values, positions)
            for name, fact in walk.after(step, read).items():
                facts[name] = fact
                if fact.position:
                    positions[name] = fact.position
        return [facts.get(name, _Fact()) for name in output_names(body)]

    def after(self, step: Step, read: Mapping[str, _Fact]) -> dict[str, _Fact]:
        """The facts about the outputs of the innermost node, apart from empty ones."""
        names = list(step.node.output)
        try:
            found = dict(zip(names, self._results(step, read)))
            for name in filter(None, names):
                require(
                    name in found, f"gives {name!r}, which depends on the batch size"
                )
        except Unprovable as error:
            raise self.obstacle(str(error)) from None
        merges = self.obstacle("merges the batch with another axis")
        inherited = (
            fact.unfit for fact in read.values() if fact.position and fact.unfit
        )
        merged = next(inherited, merges)
        facts = {name: fact for name, fact in found.items() if name and any(fact)}
        for name, (position, _) in facts.items():
            if position and step.values[name].dim(position.axis) != self.count:
                facts[name] = _Fact(position, merged)
        return facts

    def _results(self, step: Step, read: Mapping[str, _Fact]) -> Sequence[_Fact]:
        node = self.path[0]
        operands = [read.get(name, _Fact()) for name in node.input]
        if function := self.bodies.callee(node):
            return self._call(function, operands)
        if (node.domain, node.op_type) == ("", "If"):
            return self._branches(operands[0], read)
        if (node.domain, node.op_type) == ("", "Loop"):
            return self._loop(step, operands, read)
        rule = RULES.get((node.domain, node.op_type))
        if rule is None or (
            node.op_type in ("Shape", "Size") and not self.freeze_shapes
        ):
            raise Unprovable("is not known to treat each sample on its own")
        passed_on = _Fact(unfit=self.obstacle("passes the batch size on to an output"))
        return [_Fact(position) if position else passed_on for position in rule(step)]

    def _call(self, function: FunctionProto, operands: Sequence[_Fact]) -> list[_Fact]:
        walk = dataclasses.replace(
            self, opset=opset_versions(function).get("", self.opset)
        )
        return walk.through(function, _bound(function, operands))

    def _branches(self, condition: _Fact, read: Mapping[str, _Fact]) -> list[_Fact]:
        require(not condition.position, "takes a branch that depends on a sample")
        branches = [
            b for b in self.bodies.inside(self.path[0]) if self.values.of(b) is not None
        ]
        results = [self.through(branch, _captured(branch, read)) for branch in branches]
        pairs = list(zip(results[0], results[-1]))
        require(
            all(a.position == b.position for a, b in pairs),
            "holds the batch in one branch only",
        )
        return [_Fact(a.position, a.unfit or b.unfit) for a, b in pairs]

    def _loop(
        self, step: Step, operands: Sequence[_Fact], read: Mapping[str, _Fact]
    ) -> list[_Fact]:
        (body,), states = self.bodies.inside(self.path[0]), list(operands[2:])

        def run(walk: _Walk) -> list[_Fact]:
            return walk.through(
                body, _captured(body, read) | _bound(body, [_Fact(), _Fact(), *states])
            )

        # A state that starts as a constant may come to hold the batch in a later step.
        while True:
            later = run(self.on_trial())[1:]
            grown = [old if old.position else new for old, new in zip(states, later)]
            if _positions(grown) == _positions(states):
                break
            states = grown
        condition, *results = run(self)
        steering = [*operands[:2], condition]
        require(not any(_positions(steering)), "runs as long as one sample says")
        require(
            _positions(results[: len(states)]) == _positions(states),
            "moves the batch in a state",
        )
        for index, state in enumerate(states, 2):
            if state.position and not operands[index].position:
                _repeat_for_each_sample(step, index, state.position)
        stacked = [
            _Fact(position and position.at(position.axis + 1), unfit)
            for position, unfit in results[len(states) :]
        ]
        return [*results[: len(states)], *stacked]


def _positions(facts: Sequence[_Fact]) -> list[Position | None]:
    return [fact.position for fact in facts]


def _bound(body: Body, operands: Sequence[_Fact]) -> dict[str, _Fact]:
    return {name: fact for name, fact in zip(input_names(body), operands) if any(fact)}


def _captured(body: Body, read: Mapping[str, _Fact]) -> dict[str, _Fact]:
    """The facts about outer values, without those that the subgraph's own names hide."""
    assert isinstance(body, GraphProto)
    own = protos.defined_names(body)
    return {name: fact for name, fact in read.items() if name not in own}


def _repeat_for_each_sample(step: Step, index: int, position: Position) -> None:
    for name in sorted(protos.reads(step.node)):
        source = step.positions.get(name)
        if source and step.values[name].dim(source.axis) == 1:
            return expand_input(step, index, position, step.size_of(name, source.axis))
    raise Unprovable(BAKED)
