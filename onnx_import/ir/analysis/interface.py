"""What a model's inputs and outputs are for, as the flow of data shows it.

A file does not declare which input is the tokens or the mask, nor that an output is
to be fed back in the next call.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from onnx_import.ir.analysis.positions import counting_inputs, is_float
from onnx_import.ir.analysis.states import MOVES, State, find_states
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, MainGraph, Node, Value
from onnx_import.ir.core.sizes import Size, symbols
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.control import If
from onnx_import.ir.nodes.fused import WithNumber
from onnx_import.ir.nodes.indexing import GatherElements
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear
from onnx_import.ir.nodes.reduce import Cumulative, Reduce
from onnx_import.ir.nodes.reshape import Expand
from onnx_import.ir.nodes.slicing import Gather
from onnx_import.ir.nodes.splitting import Tile
from onnx_import.ir.nodes.unary import Unary

MAX_TOKEN_TYPES = 2  # a table with more rows is taken for one of positions


@dataclass(frozen=True)
class Interface:
    """Each input has one of these roles. Outputs are given by their index."""

    states: tuple[State, ...] = ()
    tokens: Value | None = None  # ids or embeddings, as [batch, new tokens, ...]
    mask: Value | None = None  # as [batch, past and new tokens]
    positions: tuple[Value, ...] = ()  # as [..., new tokens]
    switch: Value | None = None  # a merged decoder's flag, false in the first call
    others: tuple[Value, ...] = ()
    logits: int | None = None  # a score for each token that `tokens` may hold


def find_interface(graph: MainGraph) -> Interface:
    values = [*graph.inputs, *graph.outputs]
    if not all(map(_is_numeric, values)):
        return Interface(others=tuple(graph.inputs))
    uses = _Uses(graph)
    tokens, logits = _tokens_and_logits(graph, uses)
    states: list[State] = []
    if len(graph.inputs) > 1 and len(graph.outputs) > 1:
        states = find_states(graph, predicts_tokens=logits is not None)
    if not _is_remembering(graph, states):
        states = []
    rest = _without(graph.inputs, *(state.past for state in states))
    if tokens is None and any(state.axis is not None for state in states):
        tokens = _embeddings(rest)
    if tokens is None:
        return Interface(tuple(states), others=tuple(rest))
    rest = _without(rest, tokens)
    positions = _positions(rest, tokens, uses)
    rest = _without(rest, *positions)
    mask = _mask(rest, [state.past for state in states if state.is_kept], uses)
    flags = [node.condition for node in graph.nodes if isinstance(node, If)]
    switch = next((value for value in rest if value in flags and states), None)
    others = tuple(_without(rest, mask, switch))
    return Interface(tuple(states), tokens, mask, positions, switch, others, logits)


def _is_numeric(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.dtype is not DType.STRING


def _without(values: Sequence[Value], *taken: Value | None) -> list[Value]:
    excluded = set(taken)
    return [value for value in values if value not in excluded]


def _is_remembering(graph: Graph, states: list[State]) -> bool:
    """Whether there is data beside the states, and a result that depends on them."""
    if not 0 < len(states) < len(graph.inputs):
        return False
    reached = {state.past for state in states}
    for node in graph.nodes:
        inner = [n for subgraph in node.subgraphs for n in subgraph.walk()]
        if any(not reached.isdisjoint(n.inputs) for n in (node, *inner)):
            reached.update(node.outputs)
    fed_back = {state.present for state in states}
    return any(v in reached for i, v in enumerate(graph.outputs) if i not in fed_back)


class _Uses:
    """What becomes of an input's numbers."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.readers = graph, graph.readers()

    def of(self, source: Value) -> Iterator[tuple[Node, Value]]:
        """Each node that reads them, be they moved or shifted, and its operand."""
        waiting, seen = [source], {source}
        for value in waiting:
            for node in filter(None, self.readers.get(value, ())):
                yield node, value
                if _passes_on(node, value):
                    waiting += [v for v in node.outputs if v not in seen]
                    seen.update(node.outputs)

    def table_rows(self, source: Value) -> int:
        """The size of the largest table that they index, or 0."""
        rows = [0]
        for node, operand in self.of(source):
            if isinstance(node, PackedEmbedding):
                rows.append(node.codes.data.shape[0])
            elif isinstance(node, Gather | GatherElements) and operand is node.indices:
                size = node.x.dim(node.axis) if node.x.rank else None
                is_table = node.x.static_shape or isinstance(node.x.producer, Tile)
                if is_table and is_float(node.x) and isinstance(size, int):
                    rows.append(size)
        return max(rows)

    def is_summed(self, source: Value) -> bool:
        return any(isinstance(node, Reduce | Cumulative) for node, _ in self.of(source))


def _passes_on(node: Node, value: Value) -> bool:
    if isinstance(node, (*MOVES, Expand, Tile, Clip, WithNumber)):
        return value is node.x
    if isinstance(node, Binary) and node.op in ("Add", "Sub"):
        return any(operand.known is not None for operand in node.inputs)
    return isinstance(node, Where) and value is not node.condition


def _tokens_and_logits(graph: Graph, uses: _Uses) -> tuple[Value | None, int | None]:
    """Ids index a table that has a row for each logit, or else the largest table."""
    ids = [v for v in graph.inputs if v.rank == 2 and v.dtype.is_integer]
    rows = {value: uses.table_rows(value) for value in ids}
    for value in ids:
        for index, output in enumerate(graph.outputs):
            if is_float(output) and output.rank in (2, 3):
                if output.dim(-1) == rows[value] > MAX_TOKEN_TYPES:
                    return value, index
    return max(filter(rows.get, ids), key=rows.__getitem__, default=None), None


def _embeddings(inputs: list[Value]) -> Value | None:
    floats = [value for value in inputs if is_float(value) and value.rank == 3]
    return floats[0] if len(floats) == 1 else None


def _positions(inputs: list[Value], tokens: Value, uses: _Uses) -> tuple[Value, ...]:
    """They are looked up or turned into angles. A vector of them is as long as the tokens."""
    counting = counting_inputs(uses.graph) if inputs else set()
    found = [
        value
        for value in inputs
        if value.dtype.is_integer and value.rank and not uses.is_summed(value)
        if value in counting or uses.table_rows(value) > MAX_TOKEN_TYPES
    ]
    vectors = [v for v in inputs if v.rank == 1 and v.dtype.is_integer]
    matrices = [value for value in found if value.rank != 1]
    return (
        *(matrices if len(matrices) == 1 else ()),  # else one is no position
        *(v for v in vectors if _is_per_token(v, tokens, is_counting=v in found)),
    )


def _is_per_token(vector: Value, tokens: Value, *, is_counting: bool) -> bool:
    name = size_name(vector, 0)
    if not name or name == size_name(tokens, 0):
        return False
    return is_counting or name == size_name(tokens, 1)


def _mask(inputs: list[Value], kept: list[Value], uses: _Uses) -> Value | None:
    """The one matrix of free length that is no index, and covers no other input."""
    covered = [*kept, *(value for value in inputs if (value.rank or 0) > 2)]
    foreign = {s.name for value in covered for s in symbols((value.shape or ())[1:])}
    masks = [
        value
        for value in inputs
        if value.rank == 2 and isinstance(value.dim(1), Size)
        if size_name(value, 1) not in foreign and not uses.table_rows(value)
    ]
    return masks[0] if len(masks) == 1 else None


def size_name(value: Value, axis: int) -> str:
    """What the file calls this size of an input, if it is free and has a name."""
    return next((symbol.name for symbol in symbols([value.dim(axis)])), "")


def find_heads(graph: Graph, logits: int) -> list[Linear | PackedLinear | MatMul]:
    """The products that give the logits, if they may be given only some positions."""
    readers = graph.readers()
    heads: list[Linear | PackedLinear | MatMul] = []
    waiting = [graph.outputs[logits]]
    for value in waiting:
        node = value.producer
        if len(readers[value]) > 1 or value.rank != 3:
            continue
        if isinstance(node, If):
            waiting += [g.outputs[node.outputs.index(value)] for g in node.subgraphs]
        elif isinstance(node, Linear | PackedLinear | MatMul):
            if not isinstance(node, MatMul) or node.b.rank == 2:
                heads.append(node)
        elif isinstance(node, Cast | Unary | WithNumber | Binary):
            per_token = [
                v for v in node.inputs if not v.data or set(v.data.shape[:-1]) - {1}
            ]
            if len(per_token) == 1:
                waiting += per_token
    return heads
