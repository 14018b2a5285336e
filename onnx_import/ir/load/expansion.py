"""How large and deep a model is with its functions expanded, found by counting."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from onnx_import.errors import InvalidModelError, LimitError
from onnx_import.ir.core import limits
from onnx_import.ir.load.order import dependency_order

FunctionKey = tuple[str, str, str]  # domain, name, overload


@dataclass(slots=True)
class Outline:
    """A graph or function body, reduced to the nodes that hold or call other nodes."""

    node_count: int
    sites: list[Site] = field(default_factory=list)


@dataclass(slots=True)
class Site:
    callee: FunctionKey | None
    # By attribute: a subgraph, or the function attribute that stands for one.
    graphs: list[tuple[str, Outline | str]]


@dataclass(slots=True)
class FunctionOutline:
    body: Outline
    default_graphs: list[tuple[str, Outline | str]]


@dataclass(slots=True)
class _Cost:
    nodes: int = 0
    subgraph_depth: int = 0
    function_depth: int = 0
    # For each graph that a caller supplies: how often it is expanded, and how deep.
    uses: dict[str, _Use] = field(default_factory=dict)

    def include(self, inner: _Cost, use: _Use) -> None:
        self.nodes += use.times * inner.nodes
        self.subgraph_depth = max(
            self.subgraph_depth, use.subgraphs + inner.subgraph_depth
        )
        self.function_depth = max(
            self.function_depth, use.functions + inner.function_depth
        )
        for name, deeper in inner.uses.items():
            known = self.uses.get(name, _Use(0, 0, 0))
            self.uses[name] = _Use(
                known.times + use.times * deeper.times,
                max(known.subgraphs, use.subgraphs + deeper.subgraphs),
                max(known.functions, use.functions + deeper.functions),
            )


@dataclass(frozen=True, slots=True)
class _Use:
    times: int
    subgraphs: int
    functions: int


def subgraphs_too_deep() -> LimitError:
    return LimitError(
        "Subgraphs (If, Loop, Scan) are nested deeper than the limit of "
        f"{limits.MAX_SUBGRAPH_DEPTH} levels."
    )


def check_expansion(
    main: Outline, functions: Mapping[FunctionKey, FunctionOutline]
) -> None:
    """Refuse recursive functions, and a model that goes beyond the limits."""
    keys = list(functions)
    position = {key: index for index, key in enumerate(keys)}

    def recursive(cycle: list[int]) -> Exception:
        names = [repr(keys[index][1]) for index in cycle]
        return InvalidModelError(
            f"The function {names[0]} is recursive, which ONNX forbids: "
            f"{' calls '.join(names[:8])} calls {names[0]}."
        )

    callees = [
        [
            position[key]
            for key in _callees(Site(None, [("", f.body), *f.default_graphs]))
        ]
        for f in functions.values()
    ]
    counter = _Counter(functions)
    for index in dependency_order(callees, recursive):
        counter.add_function(keys[index])
    _check(counter.cost(main))


def _callees(site: Site) -> Iterator[FunctionKey]:
    if site.callee:
        yield site.callee
    for _, graph in site.graphs:
        if isinstance(graph, Outline):
            for inner in graph.sites:
                yield from _callees(inner)


class _Counter:
    def __init__(self, functions: Mapping[FunctionKey, FunctionOutline]) -> None:
        self._functions = functions
        self._bodies: dict[FunctionKey, _Cost] = {}
        self._defaults: dict[FunctionKey, dict[str, _Cost]] = {}

    def add_function(self, key: FunctionKey) -> None:
        """Count a function whose callees have been added."""
        function = self._functions[key]
        self._bodies[key] = _check(self.cost(function.body))
        self._defaults[key] = {n: self.cost(g) for n, g in function.default_graphs}

    def cost(self, graph: Outline | str) -> _Cost:
        if isinstance(graph, str):
            return _Cost(uses={graph: _Use(1, 0, 0)})
        total = _Cost(graph.node_count)
        for site in graph.sites:
            if site.callee is None:
                for _, subgraph in site.graphs:
                    total.include(self.cost(subgraph), _Use(1, 1, 0))
                continue
            body = self._bodies[site.callee]
            closed = _Cost(body.nodes, body.subgraph_depth, body.function_depth)
            given = [(name, self.cost(subgraph)) for name, subgraph in site.graphs]
            # A reference may turn out to be absent, so the default counts as well.
            for name, cost in (*given, *self._defaults[site.callee].items()):
                if name in body.uses:
                    closed.include(cost, body.uses[name])
            total.include(closed, _Use(1, 0, 1))
        return total


def _check(cost: _Cost) -> _Cost:
    if cost.subgraph_depth > limits.MAX_SUBGRAPH_DEPTH:
        raise subgraphs_too_deep()
    if cost.function_depth > limits.MAX_FUNCTION_DEPTH:
        raise LimitError(
            "Function calls are nested deeper than the limit of "
            f"{limits.MAX_FUNCTION_DEPTH} levels."
        )
    if cost.nodes > limits.MAX_EXPANDED_NODES:
        raise LimitError(
            "With its functions expanded, the model has more nodes than the limit of "
            f"{limits.MAX_EXPANDED_NODES:,}."
        )
    return cost
