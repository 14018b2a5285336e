"""Find repeated blocks from structure alone, for files with no useful names.

The statements are cut wherever one tensor carries everything on. The pieces, such as
a residual branch or a single layer, are then searched for back-to-back repeats.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.levels import Level, Stacks, common_stack
from onnx_import.codegen.python.expr import Attribute, BinaryOp
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.python.skeleton import statement_shape
from onnx_import.codegen.python.statements import Block, Return, Statement

MAX_PERIOD = 64  # pieces in a block
MAX_SKIP = 200  # statements that a connection may span and still be part of a block
MAX_LAYERS = 12  # in a piece that is not looked into
MIN_STATEMENTS = 3


def stacks_from_repeats(flow: Dataflow, body: Block) -> Stacks:
    stacks: Stacks = dict.fromkeys(flow.statements, ())
    pieces = _pieces(flow, _depth_first(flow, body))
    names, end, index, name = Namespace(), -1, 0, ""
    for start, stop in _Search(flow, pieces).blocks():
        name, index = (name, index + 1) if start == end else (names.claim("blocks"), 0)
        statements = [s for piece in pieces[start:stop] for s in piece]
        level = Level((name, str(index)), class_name=_class_name(flow, statements))
        stacks.update(dict.fromkeys(statements, (level,)))
        end = stop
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
            pieces += _pieces(flow, order[max(start - 1, 0) : stop], shorter)[
                start > 0 :
            ]
        else:
            pieces.append(piece)
    return pieces


class _Search:
    def __init__(self, flow: Dataflow, pieces: list[Block]) -> None:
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
        units = Counter[tuple[int, ...]]()
        for _, period, start, count in sorted(self._runs()):
            starts = range(start, start + period * count, period)
            available = [i for i in starts if all(self.free[i : i + period])]
            if len(available) > 1:
                units[tuple(self.tokens[start : start + period])] += 1
                for first in available:
                    self._take(first, first + period)
        for unit in units:
            for first, token in enumerate(self.tokens):
                stop = first + len(unit)
                if token == unit[0] and tuple(self.tokens[first:stop]) == unit:
                    self._take(first, stop)
        self._take_branches()
        return sorted(self.found)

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
                self._take(index, index + 1 + has_activation)

    def _runs(self) -> Iterator[tuple[int, int, int, int]]:
        """Minus the statements saved, the period, the start and the count of each run."""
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
                yield -size * (count - 1), period, start, count


def _class_name(flow: Dataflow, statements: list[Statement]) -> str:
    parts = [p for s in statements for e in s.expressions() for p in e.walk()]
    hints = {member.hint for s in statements for member in flow.members[s]}
    if any(isinstance(p, Attribute) and "attention" in p.label for p in parts):
        return "TransformerBlock"
    sums = (
        s for s in statements if isinstance(s.value, BinaryOp) and s.value.label == "+"
    )
    if any(len(flow.sources[s]) == 2 for s in sums):
        return "ResidualBlock"
    if any(isinstance(p, Attribute) and "adaptive_avg" in p.label for p in parts):
        return "SqueezeExcite" if statements[-1].value.label == "*" else "Block"  # type: ignore[union-attr]
    return "ConvBlock" if "conv" in hints else "Block"
