"""Ordering things after what they depend on, without recursion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence


def dependency_order(
    dependencies: Sequence[Iterable[int]], on_cycle: Callable[[list[int]], Exception]
) -> list[int]:
    """Indices, each after its dependencies and otherwise as they were."""
    order: list[int] = []
    placed: set[int] = set()
    for root, needs in enumerate(dependencies):
        if root in placed:
            continue
        stack, on_stack = [(root, iter(needs))], {root}
        while stack:
            index, pending = stack[-1]
            needed = next((item for item in pending if item not in placed), None)
            if needed is None:
                stack.pop()
                on_stack.remove(index)
                placed.add(index)
                order.append(index)
            elif needed in on_stack:
                path = [item for item, _ in stack]
                raise on_cycle(path[path.index(needed) :])
            else:
                stack.append((needed, iter(dependencies[needed])))
                on_stack.add(needed)
    return order
