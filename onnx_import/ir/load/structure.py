"""One walk over a model that checks its graphs and puts their nodes in order.

onnx.checker would refuse ordinary files, such as those with unsorted nodes.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
)

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.limits import MAX_SUBGRAPH_DEPTH
from onnx_import.ir.core.origin import quoted
from onnx_import.ir.load.expansion import (
    FunctionKey,
    FunctionOutline,
    Outline,
    Site,
    check_expansion,
    subgraphs_too_deep,
)
from onnx_import.ir.load.foreign import ANOTHER_COPY
from onnx_import.ir.load.header import (
    DEFAULT_DOMAIN_ALIAS,
    normalise_opsets,
    normalise_type,
    repair_description,
    require_text,
)
from onnx_import.ir.load.order import dependency_order

_GIVEN = -1  # in place of a producer's index: an input or initializer
_PLAIN_ATTRIBUTES = {
    AttributeProto.FLOAT: "f",
    AttributeProto.INT: "i",
    AttributeProto.STRING: "s",
    AttributeProto.FLOATS: "floats",
    AttributeProto.INTS: "ints",
    AttributeProto.STRINGS: "strings",
}
_ATTRIBUTE_TYPES = {field: kind for kind, field in _PLAIN_ATTRIBUTES.items()} | {
    "t": AttributeProto.TENSOR,
    "g": AttributeProto.GRAPH,
    "tensors": AttributeProto.TENSORS,
    "graphs": AttributeProto.GRAPHS,
}

# Values that a graph takes from the graphs around it, each with one of its users.
_Captures = dict[str, NodeProto | None]


def normalise(model: ModelProto) -> list[TensorProto]:
    """Check and sort `model` in place. Returns its tensors that are stored outside."""
    if not model.HasField("graph"):
        raise InvalidModelError("The model is empty: it has no graph.")
    if not model.graph.output:
        raise InvalidModelError(
            "The model's graph has no outputs. Load it with onnx.load, call "
            "model.graph.output.add(name=...) for each value that you want, and save it."
        )
    repair_description(model, "producer_name", "producer_version", "domain")
    functions = _functions_by_key(model)

    walk = _Walk(functions)
    main, captures = walk.graph(model.graph, depth=0)
    _refuse_undefined(captures, "the graph")
    # Opset imports came with IR version 3.
    implied = {"": 1, "ai.onnx.ml": 1} if 0 < model.ir_version < 3 else {}
    opsets = normalise_opsets(model, walk.domains, implied)

    outlines = {key: walk.function(body, opsets) for key, body in functions.items()}
    check_expansion(main, outlines)
    return walk.external


def describe_node(node: NodeProto) -> str:
    if node.name:
        return f"{node.op_type} node {quoted(node.name)}"
    output = next(filter(None, node.output), "")
    return f"the {node.op_type} node that gives {quoted(output)}"


def _functions_by_key(model: ModelProto) -> dict[FunctionKey, FunctionProto]:
    functions: dict[FunctionKey, FunctionProto] = {}
    repeats = []
    for index, function in enumerate(model.functions):
        if function.domain == DEFAULT_DOMAIN_ALIAS:
            function.domain = ""
        key = (function.domain, function.name, function.overload)
        require_text(key)
        if key not in functions:
            functions[key] = function
        elif functions[key] == function:
            repeats.append(index)
        else:
            raise InvalidModelError(
                f"The function {function.name!r} is defined twice, in different ways."
            )
    for index in reversed(repeats):
        del model.functions[index]
    return functions


class _Walk:
    def __init__(self, functions: Collection[FunctionKey]) -> None:
        self._functions = functions
        self.domains: set[str] = set()
        self.external: list[TensorProto] = []

    def function(
        self, function: FunctionProto, opsets: dict[str, int]
    ) -> FunctionOutline:
        self.domains = set()
        repair_description(function)
        require_text(function.attribute)
        inputs = _unique(filter(None, function.input), "input")
        body, captures = self._nodes(function.node, inputs, function.output, depth=0)
        _refuse_undefined(captures, f"the function {function.name!r}")
        defaults = Site(None, [])
        for attribute in function.attribute_proto:
            require_text([attribute.name])
            self._attribute(attribute, defaults, depth=0)
        normalise_opsets(function, self.domains, opsets)
        return FunctionOutline(body, defaults.graphs)

    def graph(self, graph: GraphProto, depth: int) -> tuple[Outline, _Captures]:
        if depth > MAX_SUBGRAPH_DEPTH:
            raise subgraphs_too_deep()
        repair_description(graph, "name")
        constants = self._initializers(graph)
        inputs = _unique((value.name for value in graph.input), "input")
        for value in graph.input:
            normalise_type(value, required=depth == 0 and value.name not in constants)
        for value in graph.output:
            normalise_type(value, required=False)
        outputs = [value.name for value in graph.output]
        if "" in outputs or (depth == 0 and "" in inputs):
            raise InvalidModelError("An input or output of a graph has no name.")
        return self._nodes(graph.node, constants | inputs, outputs, depth)

    def _initializers(self, graph: GraphProto) -> set[str]:
        seen: dict[str, TensorProto] = {}
        repeats = []
        for index, tensor in enumerate(graph.initializer):
            first = seen.setdefault(tensor.name, tensor)
            if first is tensor:
                self._tensors([tensor])
            elif first == tensor:  # merged graphs often repeat a weight
                repeats.append(index)
            else:
                raise _duplicate("initializer", tensor.name)
        for index in reversed(repeats):
            del graph.initializer[index]
        names = list(seen)
        for sparse in graph.sparse_initializer:
            self._tensors([sparse.values, sparse.indices])
            names.append(sparse.values.name)
        return _unique(names, "initializer")

    def _tensors(self, tensors: Iterable[TensorProto]) -> None:
        self.external += (t for t in tensors if t.data_location == TensorProto.EXTERNAL)

    def _nodes(
        self, container: Any, given: set[str], outputs: Sequence[str], depth: int
    ) -> tuple[Outline, _Captures]:
        """Check and sort the nodes of one graph or function."""
        nodes: list[NodeProto] = container[:]
        outline = Outline(len(nodes))
        producers = dict.fromkeys(given, _GIVEN)
        reads: list[list[str]] = []
        early: list[tuple[str, NodeProto | None]] = []  # read before any definition
        for index, node in enumerate(nodes):
            names = node.input[:]
            for name in names:
                if name not in producers and name:
                    early.append((name, node))
            for name, user in self._node(node, outline, depth).items():
                names.append(name)
                if name not in producers:
                    early.append((name, user))
            reads.append(names)
            for name in node.output[:]:
                if name in producers and name:
                    raise _redefined(name, node, nodes, producers[name])
                producers[name] = index
        producers.pop("", None)
        require_text(producers)
        if any(name in producers for name, _ in early):
            _sort(container, nodes, reads, producers)
        early += ((name, None) for name in outputs if name)
        return outline, {n: user for n, user in early[::-1] if n not in producers}

    def _node(self, node: NodeProto, outline: Outline, depth: int) -> _Captures:
        domain = node.domain
        if domain == DEFAULT_DOMAIN_ALIAS:
            domain = node.domain = ""
        key = (domain, node.op_type, node.overload)
        require_text(key)
        repair_description(node, "name")
        if not key[1]:
            raise InvalidModelError(f"Node {node.name!r} names no operator.")
        self.domains.add(domain)
        site = Site(key if key in self._functions else None, [])
        captures: _Captures = {}
        if attributes := node.attribute[:]:
            _unique([attribute.name for attribute in attributes], "attribute", node)
            for attribute in attributes:
                if attribute.type not in _PLAIN_ATTRIBUTES:
                    captures |= self._attribute(attribute, site, depth)
        if site.callee or site.graphs:
            outline.sites.append(site)
        return captures

    def _attribute(
        self, attribute: AttributeProto, site: Site, depth: int
    ) -> _Captures:
        if attribute.ref_attr_name:
            site.graphs.append((attribute.name, attribute.ref_attr_name))
            return {}
        if not attribute.type:  # the first exporters left it out
            for field, _ in attribute.ListFields():
                attribute.type = _ATTRIBUTE_TYPES.get(field.name, attribute.type)
        kind = attribute.type
        captures: _Captures = {}
        if kind == AttributeProto.TENSOR:
            self._tensors([attribute.t])
        elif kind == AttributeProto.TENSORS:
            self._tensors(attribute.tensors)
        elif kind == AttributeProto.SPARSE_TENSOR:
            sparse = attribute.sparse_tensor
            self._tensors([sparse.values, sparse.indices])
        for graph in subgraphs(attribute):
            outline, inner = self.graph(graph, depth + 1)
            site.graphs.append((attribute.name, outline))
            captures |= inner
        return captures


def subgraphs(attribute: AttributeProto) -> Sequence[GraphProto]:
    if attribute.type == AttributeProto.GRAPH and not attribute.ref_attr_name:
        return [attribute.g]
    return attribute.graphs if attribute.type == AttributeProto.GRAPHS else ()


def _sort(
    container: Any,
    nodes: list[NodeProto],
    reads: list[list[str]],
    producers: dict[str, int],
) -> None:
    def cyclic(cycle: list[int]) -> Exception:
        members = ", ".join(describe_node(nodes[index]) for index in cycle[:5])
        return InvalidModelError(
            f"The graph has a cycle: a value depends on itself, through {members}"
            f"{' and more' if len(cycle) > 5 else ''}. ONNX allows that only in a "
            f"Loop or Scan, so no runtime can run this file. {ANOTHER_COPY}"
        )

    dependencies = [
        [index for name in names if (index := producers.get(name, _GIVEN)) != _GIVEN]
        for names in reads
    ]
    order = dependency_order(dependencies, cyclic)
    # Sorting in place moves no weights; `nodes` keeps the ids alive.
    ranks = {id(nodes[index]): rank for rank, index in enumerate(order)}
    container.sort(key=lambda node: ranks[id(node)])


def _unique(names: Iterable[str], kind: str, node: NodeProto | None = None) -> set[str]:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise _duplicate(kind, name, f" in {describe_node(node)}" if node else "")
        seen.add(name)
    require_text(seen)
    return seen


def _duplicate(kind: str, name: str, place: str = "") -> InvalidModelError:
    return InvalidModelError(
        f"The {kind} {name!r} is defined twice{place}. Names must be unique."
    )


def _redefined(
    name: str, node: NodeProto, nodes: list[NodeProto], first: int
) -> InvalidModelError:
    earlier = (
        "an input or initializer" if first == _GIVEN else describe_node(nodes[first])
    )
    return _duplicate("value", name, f": by {earlier} and by {describe_node(node)}")


def _refuse_undefined(captures: _Captures, place: str) -> None:
    require_text(captures)
    if captures:
        name, user = captures.popitem()
        use = f"an input of {describe_node(user)}" if user else "an output"
        raise InvalidModelError(
            f"The value {name!r} is {use}, but is undefined: no node, input or "
            f"initializer of {place} gives it. If it should be an input, load the model "
            f"with onnx.load and add it to model.graph.input. {ANOTHER_COPY}"
        )
