"""One sweep over a graph that offers each node to the rules for its kind."""

from __future__ import annotations

import functools
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from onnx_import.errors import InvalidModelError, OnnxImportError, bug_in
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.origin import Origin, Scope, common_scope
from onnx_import.ir.core.types import TensorType, Type
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.unary import Unary

_log = logging.getLogger(__name__)

Kind: TypeAlias = str | type[Node]
# A node that takes over the output, a value that equals the output, or None to decline.
Replacement: TypeAlias = Node | Value | None


class Declined(Exception):
    """Why a rule leaves alone what looks like its case. The debug log shows it."""


class Rule(NamedTuple):
    name: str
    kinds: tuple[Kind, ...]
    apply: Callable[[Any, Rewriter], Replacement]


def kind_of(node: Node) -> Kind:
    """The operator's name for element-wise nodes, else the type."""
    return node.op if isinstance(node, Binary | Unary) else type(node)


class Rules(list[Rule]):
    """Rules in the order in which they are tried."""

    def on(self, *kinds: Kind) -> Callable[[Callable[..., Replacement]], Any]:
        """Register `function(node, rewriter)` for these operator names and node types."""

        def register(function: Callable[..., Replacement]) -> Any:
            family = function.__module__.rpartition(".")[2]
            self.append(Rule(f"{family}.{function.__name__}", kinds, function))
            return function

        return register


class Rewriter:
    """Rules look back from a node to its operands, which are already rewritten.

    Replaced nodes stay in the graph, unread, since one may be the only carrier of a size.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._rules: list[Rule] = []
        self._by_kind: dict[tuple[Kind, Kind], list[Rule]] = {}
        self.reads = Counter({v: len(found) for v, found in graph.readers().items()})
        self._aliases: dict[Value, Value] = {}
        self._dead: set[Node] = set()
        self._nodes: dict[Node, None] = {}  # of the current graph, in order
        self._steps: list[Node] = []
        self._others: dict[Value, Value] = {}  # what the current rule also replaces
        self.origin = Origin("")  # for what the current rule makes
        self.seen: dict[object, Any] = {}  # for rules that look back at earlier ones

    # What rules may ask and do

    @functools.cached_property
    def has_scopes(self) -> bool:
        return any(node.origin.scope for node in self.graph.walk())

    def producer(self, value: Value) -> Node | None:
        """The node that computes `value`, unless it lies outside the current graph."""
        return value.producer if value.producer in self._nodes else None

    def private(self, value: Value) -> Node | None:
        """The producer of a value that is read only once."""
        return self.producer(value) if self.reads[value] == 1 else None

    def local(self, value: Value) -> Node | None:
        """The producer of a value that is read only once, by the module that made it."""
        node = self.private(value)
        return node if node and node.origin.scope == self.origin.scope else None

    @functools.cached_property
    def _readers(self) -> dict[Value, list[Node | None]]:
        return self.graph.readers()

    def only_reader(self, value: Value) -> Node | None:
        """A look ahead that may be out of date: it can guide a rule, but proves nothing."""
        readers = self._readers.get(value, [])
        return readers[0] if len(readers) == 1 else None

    def absorb(self, parts: Iterable[Node]) -> None:
        """Move the replacement to the scope that it has in common with `parts`."""
        scopes: list[Scope] = [part.origin.scope for part in parts]
        if named := [scope for scope in (self.origin.scope, *scopes) if scope]:
            self.origin = self.origin._replace(scope=common_scope(*named))

    def add(self, node: Node, type: TensorType | None = None) -> Value:
        """Add a step before the replacement, of this type or the one that it infers."""
        found = type or node.infer()
        if folded := node.fold():
            return folded
        assert isinstance(found, TensorType)
        self._steps.append(node.attach(self.origin, [Value(found)]))
        return node.output

    def add_outputs(self, node: Node, types: Sequence[Type]) -> Sequence[Value]:
        """Add a step with several outputs."""
        self._steps.append(node.attach(self.origin, [Value(type) for type in types]))
        return node.outputs

    def also_replace(self, old: Value, new: Value) -> None:
        """Let `new` stand for a value that the replaced formula reads once, and gives too."""
        since = itertools.takewhile(
            lambda n: n is not old.producer, reversed(self._nodes)
        )
        passed = Graph([], [node for node in since if node not in self._dead], [])
        if len(passed.readers().get(old, ())) > 1:
            raise Declined(f"{old!r} is read before the formula ends")
        self._others[old] = new

    # The sweep

    def sweep(self, *groups: Rules) -> None:
        self._rules, self._by_kind = list(itertools.chain(*groups)), {}
        self._sweep(self.graph)
        self._aliases.clear()  # every live reader has the new value by now

    def _sweep(self, graph: Graph) -> None:
        outer, self._nodes = self._nodes, {}
        pending = graph.nodes[::-1]
        while pending:
            node = pending.pop()
            if not self._aliases.keys().isdisjoint(node.inputs):
                is_dead = node in self._dead
                node = node.map_inputs(self._resolve)
                if is_dead:
                    self._dead.add(node)
            for subgraph in node.subgraphs:
                self._sweep(subgraph)
            if successors := self._rewrite(node):
                pending += reversed(successors)
            else:
                self._nodes[node] = None
        graph.nodes = list(self._nodes)
        graph.outputs = [self._resolve(value) for value in graph.outputs]
        self._nodes = outer

    def _resolve(self, value: Value) -> Value:
        while value in self._aliases:
            value = self._aliases[value]
        return value

    def _rules_for(self, node: Node) -> list[Rule]:
        key = type(node), kind_of(node)
        if key not in self._by_kind:
            kinds = {kind_of(node), *type(node).__mro__}
            self._by_kind[key] = [r for r in self._rules if kinds.intersection(r.kinds)]
        return self._by_kind[key]

    def _rewrite(self, node: Node) -> Sequence[Node]:
        """The nodes that come in this node's place, if a rule applies."""
        if node in self._dead:
            return ()
        for rule in self._rules_for(node):
            self.origin, self._steps, self._others = node.origin, [], {}
            if (result := self._try(rule, node)) is not None:
                _log.debug("%s replaced %s", rule.name, node.origin)
                return self._replace(node, result)
        return ()

    def _try(self, rule: Rule, node: Node) -> Replacement:
        try:
            result = rule.apply(node, self)
            if isinstance(result, Node):
                result.infer()
                return result.fold() or result
            return result
        # Sizes need not fit in a branch that never runs.
        except (Declined, InvalidModelError) as reason:
            _log.debug("%s declined %s: %s", rule.name, node.origin, reason)
            return None
        except (OnnxImportError, OSError, MemoryError):
            raise
        except Exception as error:
            raise bug_in(f"the rule {rule.name}, at {node.origin}", error) from error

    def _replace(self, node: Node, result: Node | Value) -> list[Node]:
        steps = self._steps
        if isinstance(result, Node):
            steps.append(result.attach(self.origin, node.outputs))
        else:
            self._alias(node.output, result)
        for old, new in self._others.items():
            self._alias(old, new)
        self.reads.update(value for step in steps for value in step.inputs)
        self._release(node)
        for old in self._others:
            assert old.producer is not None
            self._release(old.producer)
        for step in steps[: -1 if isinstance(result, Node) else None]:
            if not self.reads[step.output] and step not in self._dead:
                self._release(step)
        return steps if isinstance(result, Node) else [*steps, node]

    def _alias(self, old: Value, new: Value) -> None:
        self._aliases[old] = new
        self.reads[new] += self.reads.pop(old, 0)

    def _release(self, node: Node) -> None:
        """Forget the reads of a replaced node, and of all that only it kept alive."""
        pending = [node]
        while pending:
            node = pending.pop()
            self._dead.add(node)
            for value in map(self._resolve, node.inputs):
                self.reads[value] -= 1
                source = value.producer
                if source and source not in self._dead and not source.subgraphs:
                    if not any(self.reads[output] for output in source.outputs):
                        pending.append(source)
