"""Type annotations, as trees that can be asked what they are."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

MAX_LISTED = 6  # results of one type that an annotation still spells out


@dataclass(frozen=True)
class Annotation:
    """A name such as `nn.Module`, with any arguments. The name `|` makes a union."""

    name: str
    arguments: tuple[Annotation, ...] = ()

    def __str__(self) -> str:
        if self.name == "|":
            return " | ".join(map(str, self.arguments))
        listed = ", ".join(map(str, self.arguments))
        return f"{self.name}[{listed}]" if listed else self.name

    @property
    def is_list(self) -> bool:
        return self.name == "list"

    def globals(self) -> Iterator[str]:
        """The names that must be in scope."""
        yield self.name.partition(".")[0]
        for argument in self.arguments:
            yield from argument.globals()


UNKNOWN = Annotation("")
TENSOR = Annotation("Tensor")
ARRAY = Annotation("np.ndarray")
MODULE = Annotation("nn.Module")
CALLABLE = Annotation("Callable")
BOOL = Annotation("bool")
INT = Annotation("int")
FLOAT = Annotation("float")
NONE = Annotation("None")
LIST = Annotation("list")


def list_of(item: Annotation) -> Annotation:
    return Annotation("list", (item,))


def tuple_of(item: Annotation) -> Annotation:
    """A tuple of any length."""
    return Annotation("tuple", (item, Annotation("...")))


def union(choices: Iterable[Annotation]) -> Annotation:
    first, *others = dict.fromkeys(choices)
    return Annotation("|", (first, *others)) if others else first


def returned(results: Sequence[Annotation]) -> Annotation:
    """What a function with these results returns."""
    if len(results) == 1:
        return results[0]
    if len(results) > MAX_LISTED and len(set(results)) == 1:
        return tuple_of(results[0])
    return Annotation("tuple", tuple(results) or (Annotation("()"),))
