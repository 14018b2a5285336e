"""Tensors inside tuples, lists, dicts and dataclasses."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

Kinds = tuple[type, ...]


def map_leaves(
    function: Callable[[str, Any], Any], tree: Any, kinds: Kinds, path: str = ""
) -> Any:
    """A copy of `tree` with `function(path, leaf)` for each leaf of these kinds."""

    def visit(key: object, item: Any) -> Any:
        return map_leaves(function, item, kinds, f"{path}_{key}" if path else str(key))

    if isinstance(tree, kinds):
        return function(path, tree)
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        tree = copy.copy(tree)  # as __post_init__ has had its effect already
        for field in dataclasses.fields(tree):
            object.__setattr__(
                tree, field.name, visit(field.name, getattr(tree, field.name))
            )
        return tree
    if isinstance(tree, dict):
        return {key: visit(key, item) for key, item in tree.items()}
    if isinstance(tree, tuple) and hasattr(tree, "_fields"):
        return type(tree)(*map(visit, tree._fields, tree))
    if type(tree) in (list, tuple):
        return type(tree)(visit(*entry) for entry in enumerate(tree))
    return tree


def leaves(tree: Any, kinds: Kinds) -> list[tuple[str, Any]]:
    found: list[tuple[str, Any]] = []
    map_leaves(lambda path, leaf: found.append((path, leaf)), tree, kinds)
    return found


def refilled(tree: Any, kinds: Kinds, items: Iterable[Any]) -> Any:
    remaining = iter(items)
    return map_leaves(lambda path, leaf: next(remaining), tree, kinds)
