"""A block of statements as a graph of parts, which merge into larger ones."""

from __future__ import annotations

import enum
import functools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.naming.roles import CONVOLUTIONS, Step, is_strided, step_of
from onnx_import.codegen.python.expr import Call, Var
from onnx_import.codegen.python.placeholders import Reference
from onnx_import.codegen.python.statements import Block, Return, walk
from onnx_import.ir.core.graph import Node


class Group(enum.Enum):
    LOOSE = enum.auto()  # one step of a chain, but no module
    FUNCTION = enum.auto()
    UNIT = enum.auto()  # a convolution with its norm and activation
    ATTENTION = enum.auto()
    MLP = enum.auto()
    GATE = enum.auto()  # scales its input by something computed from it
    RESIDUAL = enum.auto()  # branches of one input that are added
    BRANCHES = enum.auto()  # branches of one input that are concatenated
    BLOCK = enum.auto()
    LIST = enum.auto()  # its children are numbered
    COLLECTION = enum.auto()  # a list whose items do not simply run in turn
    MODULE = enum.auto()  # any other


BLOCKS = (Group.RESIDUAL, Group.BRANCHES, Group.BLOCK)
# Their result follows whichever operand went through most layers; others follow the first.
_SYMMETRIC = (Step.SUM, Step.MULTIPLY, Step.CONCAT, Step.OTHER, Step.CONTROL)


@dataclass(eq=False, repr=False)
class Part:
    """The statements of one node, which is a leaf, or a group of parts.

    Edges always lead to leaves. A `Wiring` says which parts hold those now.
    """

    kind: Step | Group
    order: int  # of its last leaf
    node: Node | None = None
    statements: Block = field(default_factory=list)
    children: list[Part] = field(default_factory=list)
    inputs: list[Part] = field(default_factory=list)
    readers: list[Part] = field(default_factory=list)
    main: Part | None = None  # the input that it transforms, as opposed to a mask
    weights: int = 0  # leaves that use a weight
    layers: int = 0  # leaves that are a layer
    depth: int = 0  # leaves with a weight on the longest path to its result
    height: int = 0
    is_fed: bool = False  # it depends on an input
    is_returned: bool = False
    is_layer_call: bool = (
        False  # a layer of its own, and nothing else, gives its result
    )
    title: str = ""  # for its class
    name: str = ""  # for its attribute

    @functools.cached_property
    def leaves(self) -> list[Part]:
        return [leaf for child in self.children for leaf in child.leaves] or [self]

    @functools.cached_property
    def steps(self) -> frozenset[Step | Group]:
        return frozenset(leaf.kind for leaf in self.leaves)

    @property
    def is_side(self) -> bool:
        """Whether it only prepares something, such as a mask or a weight."""
        return not (self.depth and self.is_fed)

    @property
    def is_join(self) -> bool:
        return not self.children and sum(not leaf.is_side for leaf in self.inputs) > 1

    @property
    def is_strided(self) -> bool:
        return any(is_strided(leaf.node) for leaf in self.leaves)

    @property
    def conv(self) -> Step | None:
        """The kind of convolution that it is, with or without norm and activation."""
        if self.children and self.kind is not Group.UNIT:
            return None
        return next((step for step in CONVOLUTIONS if step in self.steps), None)

    @property
    def token(self) -> Hashable:
        """Equal for parts that a reader would call the same thing."""
        if self.conv:
            return self.conv, Step.ACTIVATION in self.steps
        return self.kind, self.title


def tokens(parts: Iterable[Part]) -> tuple[Hashable, ...]:
    return tuple(part.token for part in parts)


def weighted(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if part.weights]


def opened(parts: Iterable[Part], *kinds: Group) -> Iterator[Part]:
    """The parts, with the groups of some kinds replaced by their children."""
    for part in parts:
        yield from opened(part.children, *kinds) if part.kind in kinds else [part]


def group(parts: list[Part], kind: Group, title: str = "", name: str = "") -> Part:
    inside = {leaf for part in parts for leaf in part.leaves}
    last = max(parts, key=lambda part: part.order)
    main = last.main
    while main in inside:
        main = main.main  # type: ignore[union-attr]
    inputs = (leaf for part in parts for leaf in part.inputs if leaf not in inside)
    readers = (leaf for part in parts for leaf in part.readers if leaf not in inside)
    return Part(
        kind,
        last.order,
        children=parts,
        inputs=list(dict.fromkeys(inputs)),
        readers=list(dict.fromkeys(readers)),
        main=main,
        weights=sum(part.weights for part in parts),
        layers=sum(part.layers for part in parts),
        depth=last.depth,
        height=1 + max(part.height for part in parts),
        is_fed=last.is_fed,
        is_returned=last.is_returned,
        title=title,
        name=name,
    )


class Wiring:
    """The connections among some parts. Those to anything else are left out."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.owner = {leaf: part for part in parts for leaf in part.leaves}

    def parts(self) -> list[Part]:
        return sorted(dict.fromkeys(self.owner.values()), key=lambda part: part.order)

    def holds(self, part: Part) -> bool:
        return self.owner[part.leaves[0]] is part

    def _holders(self, leaves: list[Part]) -> list[Part]:
        return list(dict.fromkeys(self.owner[x] for x in leaves if x in self.owner))

    def sources(self, part: Part) -> list[Part]:
        return self._holders(part.inputs)

    def users(self, part: Part) -> list[Part]:
        return self._holders(part.readers)

    def main(self, part: Part) -> Part | None:
        return self.owner.get(part.main) if part.main else None

    def feeds_only(self, part: Part, users: set[Part]) -> bool:
        return all(self.owner.get(leaf) in users for leaf in part.readers)

    def after(self, part: Part) -> Part | None:
        """The part that alone goes on with this one's result."""
        user = self.owner.get(part.readers[0]) if part.readers else None
        if user is None or part.is_returned or self.main(user) is not part:
            return None
        return user if self.feeds_only(part, {user}) else None

    def before(self, part: Part) -> Part | None:
        source = self.main(part)
        return source if source and self.after(source) is part else None

    def merge(
        self, parts: Iterable[Part], kind: Group, title: str = "", name: str = ""
    ) -> Part:
        merged = group(sorted(parts, key=lambda part: part.order), kind, title, name)
        self.owner.update(dict.fromkeys(merged.leaves, merged))
        return merged


def leaves_of(block: Block, flow: Dataflow) -> list[Part]:
    """A leaf for each node, and for each variable that comes from outside."""
    leaves: list[Part] = []
    for order, statement in enumerate(block):
        if not (leaves and statement.node and leaves[-1].node is statement.node):
            is_end = isinstance(statement, Return)
            step = Step.OUTPUT if is_end else step_of(statement.node)
            leaves.append(Part(step, order, statement.node))
        leaves[-1].statements.append(statement)
    writers: dict[Var, Part] = {}
    given: list[Part] = []
    for leaf in leaves:
        inputs: dict[Part, None] = {}
        for statement in walk(leaf.statements):
            for var in statement.read():
                if var not in writers:
                    writers[var] = Part(Step.INPUT, -1 - len(given), is_fed=True)
                    given.append(writers[var])
                inputs[writers[var]] = None
            written = statement.assigned() + statement.mutated()
            writers.update(dict.fromkeys(written, leaf))
        _connect(leaf, [source for source in inputs if source is not leaf], flow)
    _set_aside_results(leaves)
    return given + leaves


def _connect(leaf: Part, inputs: list[Part], flow: Dataflow) -> None:
    members = [m for s in walk(leaf.statements) for m in flow.members[s]]
    leaf.weights = int(any(not member.is_copyable for member in members))
    is_product = leaf.kind is Step.LINEAR or leaf.kind in CONVOLUTIONS
    leaf.layers = int(any(m.is_layer for m in members) or (is_product and leaf.weights))
    last = leaf.statements[-1]
    leaf.is_layer_call = (
        isinstance(last.target, Var)
        and isinstance(last.value, Call)
        and [type(part) for part in last.value.parts] == [Reference, Var]
    )
    leaf.inputs = inputs
    leaf.depth = leaf.weights + max((source.depth for source in inputs), default=0)
    leaf.is_fed = any(source.is_fed for source in inputs)
    for source in inputs:
        source.readers.append(leaf)
    if inputs and leaf.kind in _SYMMETRIC:
        leaf.main = max(inputs, key=lambda source: (source.is_fed, source.depth))
    elif inputs:
        leaf.main = min(inputs, key=lambda source: (source.is_side, not source.is_fed))


def _set_aside_results(leaves: list[Part]) -> None:
    """A value that is also returned, such as a cached key, still belongs to its block."""
    leaving: set[Part] = set()
    for leaf in reversed(leaves):
        staying = [reader for reader in leaf.readers if reader not in leaving]
        if staying:
            leaf.is_returned = len(staying) < len(leaf.readers)
            leaf.readers = staying
        elif leaf.kind in (Step.OUTPUT, Step.LAYOUT):
            leaving.add(leaf)
