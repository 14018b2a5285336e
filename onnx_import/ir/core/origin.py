"""Where a node came from: its name in the file, and the modules that were running."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple, TypeAlias


class Frame(NamedTuple):
    """One call of a module or function."""

    name: str  # relative to the calling frame, so dotted for `layers.0`
    class_name: str = ""
    is_function: bool = False


Scope: TypeAlias = tuple[Frame, ...]


def quoted(name: str) -> str:
    """A name for a message. A long one loses its middle, since its ends say most."""
    return repr(name if len(name) <= 80 else f"{name[:27]}...{name[-50:]}")


class Origin(NamedTuple):
    op_type: str
    name: str = ""
    scope: Scope = ()

    def __str__(self) -> str:
        return (
            f"{self.op_type} node {quoted(self.name)}"
            if self.name
            else f"{self.op_type} node"
        )


def common_scope(first: Scope, *others: Scope) -> Scope:
    for other in others:
        while first != other[: len(first)]:
            first = first[:-1]
    return first


def outside_blocks(scope: Scope) -> Scope:
    """The frames before the first numbered one, such as `layers.0`."""
    return tuple(
        itertools.takewhile(lambda f: not f.name.rpartition(".")[2].isdigit(), scope)
    )


def without_call_numbers(scope: Scope) -> Scope:
    """TorchScript names the second call of `conv` `conv_1`."""
    return tuple(
        frame
        if frame.class_name
        else frame._replace(name=re.sub(r"_\d+$", "", frame.name))
        for frame in scope
    )
