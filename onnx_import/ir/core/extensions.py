"""The builders that one conversion has beyond the built-in ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Registration(NamedTuple):
    build: Callable[[Any], Any]  # a `registry.Builder`
    since: int
    until: int | None


class Extensions(NamedTuple):
    plugins: Mapping[tuple[str, str], Sequence[Registration]] = {}
    stub: Callable[..., Any] | None = None  # for what no builder reads, or one refuses
