"""Find repeated blocks from structure alone, for files with no useful names.

The statements are cut wherever one tensor carries everything on. The pieces, such as
a residual branch or a single layer, are then searched for back-to-back repeats.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import Level, Stacks, common_stack
from onnx_import.codegen.naming.roles import block_role
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.python.skeleton import statement_shape
from onnx_import.codegen.python.statements import Block, Return

MAX_PERIOD = 64  # pieces in a block
MAX_SKIP = 200  # statements that a connection may span and still be part of a block
MAX_LAYERS = 12  # in a piece that is not looked into
MIN_STATEMENTS = 3


def stacks_from_repeats(flow: Dataflow, body: Block) -> Stacks:
    stacks: Stacks = dict.fromkeys(flow.statements, ())
    pieces = _pieces(flow, _depth_first(flow, body))
    lists: list[list[tuple[int, int]]] = []  # of blocks that follow one another
    for start, stop in _Search(flow, pieces).blocks():
        if not lists or lists[-1][-1][1] != start:
            lists.append([])
        lists[-1].append((start, stop))
    names = Namespace()
    for blocks in lists:
        name = names.claim("blocks" if blocks[1:] else "block")
        for index, (start, stop) in enumerate(blocks):
            statements = [s for piece in pieces[start:stop] for s in piece]
            path = (name, str(index)) if blocks[1:] else (name,)
            level = Level(path, class_name=block_role(statements))
            stacks.update(dict.fromkeys(statements, (level,)))
    for statement in reversed(body):
        if statement in flow.prologue and flow.users[statement]:
            stacks[statement] = common_stack(stacks[u] for u in flow.users[statement])
    return stacks


def _depth_first(flow: Dataflow, body: Block) -> Block:
    """An order that depends on the wiring alone, so that like blocks come out alike."""
    order: Block = []
    unvisited = {s for s in body if s not in flow.prologue}
    pending = [(statement, False) for statement in body[-1:]]
    while pending:
        statement, is_ready = pending.pop()
        if is_ready:
            order.append(statement)
        elif statement in unvisited:
            unvisited.remove(statement)
            pending.append((statement, True))
            pending += [(source, False) for source in reversed(flow.sources[statement])]
    return [s for s in order if not isinstance(s, Return)]


def _pieces(flow: Dataflow, order: Block, longest: int = MAX_SKIP) -> list[Block]:
    """Cut wherever no connection passes by, except those that span over `longest`."""
    position = {statement: index for index, statement in enumerate(order)}
    spans = [
        max(
            (position.get(user, index) - index for user in flow.users[statement]),
            default=0,
        )
        for index, statement in enumerate(order)
    ]
    spans = [span if span <= longest else 0 for span in spans]
    starts, reach = [], 0  # the last reader of anything before the previous statement
    for index in range(len(order)):
        if index >= 2:
            reach = max(reach, index - 2 + spans[index - 2])
        if index == 0 or reach < index:
            starts.append(index)
    pieces = []
    for start, stop in zip(starts, [*starts[1:], len(order)]):
        piece = order[start:stop]
        layers = sum(member.is_layer for s in piece for member in flow.members[s])
        if layers > MAX_LAYERS and longest > MAX_LAYERS:
            # A skip connection around a whole stage hides the blocks inside it.
            shorter = min(max(spans[max(start - 1, 0) : stop]), len(piece)) * 3 // 4
            inner = _pieces(flow, order[max(start - 1, 0) : stop], shorter)
            pieces += inner[1:] if start else inner  # without the statement before
        else:
            pieces.append(piece)
    return pieces


class _Search:
    def __init__(self, flow: Dataflow, pieces: list[Block]) -> None:
        self.flow, self.pieces = flow, pieces
        kinds: dict[object, int] = {}
        self.tokens = [
            kinds.setdefault(tuple(map(statement_shape, piece)), len(kinds))
            for piece in pieces
        ]
        self.lengths = [len(piece) for piece in pieces]
        self.layers = [
            sum(not member.is_copyable for s in piece for member in flow.members[s])
            for piece in pieces
        ]
        self.has_layer = [
            any(member.is_layer for s in piece for member in flow.members[s])
            for piece in pieces
        ]
        # A statement with blocks is tied to its neighbours by more than its operands.
        self.free = [not any(s.blocks for s in piece) for piece in pieces]
        self.found: list[tuple[int, int]] = []

    def blocks(self) -> list[tuple[int, int]]:
        """The ranges of pieces that are blocks, in order."""
        units: set[tuple[int, ...]] = set()
        # Short units first: a long one is often a stage made of them.
        for is_pair, period, start, count in sorted(self._runs()):
            starts = range(start, start + period * count, period)
            unit = tuple(self.tokens[start : start + period])
            available = [i for i in starts if all(self.free[i : i + period])]
            if unit in units or len(available) < 2:
                continue
            if is_pair and not all(
                self._has_one_result(i, i + period) for i in available
            ):
                continue
            units.add(unit)
            others = (i for i, token in enumerate(self.tokens) if token == unit[0])
            for first in [*available, *others]:
                if tuple(self.tokens[first : first + period]) == unit:
                    self._take(first, first + period)
        self._take_branches()
        return sorted(self.found)

    def _has_one_result(self, start: int, stop: int) -> bool:
        inside = {statement for piece in self.pieces[start:stop] for statement in piece}
        leaving = (
            any(
                u not in inside and not isinstance(u, Return)
                for u in self.flow.users[s]
            )
            for s in inside
        )
        return sum(leaving) <= 1

    def _take(self, start: int, stop: int) -> None:
        if all(self.free[start:stop]):
            self.free[start:stop] = [False] * (stop - start)
            self.found.append((start, stop))

    def _take_branches(self) -> None:
        """Pieces with several layers that recur apart, each with its activation."""
        counts = Counter(self.tokens)
        for index, token in enumerate(self.tokens):
            if counts[token] > 1 and self.layers[index] > 1 and self.lengths[index] > 2:
                after = slice(index + 1, index + 2)
                has_activation = (self.layers[after], self.free[after]) == ([0], [True])
                self._take(index, index + (2 if has_activation else 1))

    def _runs(self) -> Iterator[tuple[bool, int, int, int]]:
        """For each run: whether it is only a pair, its period, its start and its count."""
        tokens = numpy.array(self.tokens)
        covered: set[tuple[int, int]] = set()
        for period in range(1, min(MAX_PERIOD, len(tokens) // 2) + 1):
            same = numpy.concatenate([[0], tokens[:-period] == tokens[period:], [0]])
            edges = numpy.flatnonzero(numpy.diff(same)).reshape(-1, 2)
            for first, last in edges[edges[:, 1] - edges[:, 0] >= period].tolist():
                stop = last + period
                size = sum(self.lengths[first : first + period])
                starts = [i for i in range(first, first + period) if self.has_layer[i]]
                if (first, stop) in covered or size < MIN_STATEMENTS or not starts:
                    continue
                covered.add((first, stop))
                start = max(
                    starts, key=lambda i: ((stop - i) // period, self.lengths[i], -i)
                )
                count = (stop - start) // period
                branches = [
                    t
                    for i, t in enumerate(self.tokens[start : start + period], start)
                    if self.layers[i] > 1
                ]
                if count < 3 and len(set(branches)) < len(branches):
                    continue  # two stages that happen to be alike; their blocks come next
                yield count < 3, period, start, count
