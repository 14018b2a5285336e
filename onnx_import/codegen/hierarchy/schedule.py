"""Order a block in which some statements have been merged into groups."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator, Sequence

from onnx_import.codegen.hierarchy.dataflow import Dataflow, Key
from onnx_import.codegen.python.statements import Block, Break, Raise, Return, walk

Edges = Sequence[Collection[int]]  # for each item, those that must come before it


def dependencies(block: Block, flow: Dataflow) -> list[set[int]]:
    edges: list[set[int]] = []
    writer: dict[Key, int] = {}
    readers: dict[Key, list[int]] = {}
    barrier = 0
    for index, statement in enumerate(block):
        inner = list(walk([statement])) if statement.blocks else [statement]
        reads = [key for s in inner for key in flow.reads[s]]
        reads += [var for key in reads for var in flow.states.get(key, ())]
        needs = {writer[key] for key in reads if key in writer}
        if any(isinstance(s, Break | Raise | Return) for s in inner):
            needs.update(range(max(barrier - 1, 0), index))
            barrier = index + 1
        elif barrier:
            needs.add(barrier - 1)
        for key in reads:
            readers.setdefault(key, []).append(index)
        for var in (v for s in inner for v in s.assigned() + s.mutated()):
            needs.update(readers.pop(var, ()), [writer.get(var, index)])
            writer[var] = index
            for symbol in flow.carried(var):
                writer.setdefault(symbol, index)
        edges.append(needs - {index})
    return edges


def ordered(edges: Edges, deferred: Collection[int]) -> list[int] | None:
    """The items in their own order where possible, or None if there is a cycle.

    A deferred item waits until just before the first other item that needs it.
    """
    waiting = [len(needs) for needs in edges]
    followers = _reversed(edges)
    ready = [item for item, count in enumerate(waiting) if not count]
    order = []
    while ready:
        order.append(item := heapq.heappop(ready))
        for follower in followers[item]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, follower)
    if len(order) < len(edges):
        return None
    place = {item: index for index, item in enumerate(order)}
    due = dict(place)
    for item in reversed(order):
        if item in deferred and followers[item]:
            due[item] = min(due[follower] for follower in followers[item])
    return sorted(order, key=lambda item: (due[item], place[item]))


def cycles(edges: Edges) -> Iterator[list[int]]:
    """The strongly connected components with more than one item (Kosaraju)."""
    finished: list[int] = []
    seen: set[int] = set()
    pending = [(item, False) for item in range(len(edges))]
    while pending:
        item, is_done = pending.pop()
        if is_done:
            finished.append(item)
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *((need, False) for need in edges[item])]
    followers = _reversed(edges)
    for item in reversed(finished):
        if item in seen:
            seen.remove(item)
            component = [item]
            for current in component:
                component += (found := [f for f in followers[current] if f in seen])
                seen.difference_update(found)
            if len(component) > 1:
                yield sorted(component)


def _reversed(edges: Edges) -> list[list[int]]:
    followers: list[list[int]] = [[] for _ in edges]
    for item, needs in enumerate(edges):
        for need in needs:
            followers[need].append(item)
    return followers
