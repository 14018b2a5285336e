from __future__ import annotations

from collections.abc import Iterable, Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import emit_nodes, implements
from onnx_import.codegen.python import statements as py
from onnx_import.codegen.python.annotations import BOOL, INT, LIST
from onnx_import.codegen.python.expr import (
    BinaryOp,
    Expr,
    Literal,
    Name,
    Prefix,
    Var,
    binary,
    conditional,
    lift,
    negation,
    unless,
)
from onnx_import.codegen.python.placeholders import SizeOf
from onnx_import.codegen.python.statements import Assign, Block, Evaluate
from onnx_import.codegen.python.symbols import np, torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Value
from onnx_import.ir.core.sizes import Size, Symbol, symbols
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.control import Course, If, Loop, Repetition, Scan

MAX_CONDITIONAL_PARTS = 16  # beyond that, `a if test else b` gets hard to read
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def _truth(condition: Value, ctx: Context) -> Expr:
    if condition.dims is None:
        return ctx.tensor(condition)
    test = ctx.scalar(condition)
    return _opposite(test.parts[0]) if isinstance(test, Prefix) else test


def _opposite(test: Expr) -> Expr:
    if isinstance(test, BinaryOp) and test.label in _OPPOSITES:
        return binary(test.parts[0], _OPPOSITES[test.label], test.parts[1])
    return negation(test)


def _sizes_read(block: Block) -> set[Symbol]:
    return {
        part.label
        for statement in py.walk(block)
        for expr in statement.expressions()
        for part in expr.walk()
        if type(part) is SizeOf
    }


def as_expression(block: Block, result: Expr) -> Expr | None:
    """`result` alone, if `block` does no more than give it a name."""
    if _sizes_read([*block, Evaluate(result)]):
        return None  # reading a size takes a statement in the block
    if not block:
        return result
    only = block[0]
    if len(block) > 1 or type(only) is not Assign or only.target is not result:
        return None
    return only.value


def _compute_into(
    target: Var,
    block: Block,
    pending: dict[Var, Expr],
    lost: Iterable[tuple[int | None, Size]],
) -> None:
    """Spare the copy `target = pending[target]` that is due at the end of `block`.

    Not if the old value of `target` is still needed, or one of the `lost` sizes.
    """
    fresh = pending[target]
    writers = [s for s in py.walk(block) if fresh in s.assigned()]
    if len(writers) != 1 or writers[0] not in block:
        return
    last: Block = [Evaluate(expr) for expr in pending.values()]
    later = block[block.index(writers[0]) + 1 :] + last
    if any(target in statement.read() for statement in py.walk(later)):
        return
    if _sizes_read(block + last) & set(symbols(size for _, size in lost)):
        return
    rule = {fresh: target}.get
    for statement in py.walk(block):
        statement.rewrite(rule)
    pending.update({var: expr.rewrite(rule) for var, expr in pending.items()})


@implements(If)
def branch(node: If, ctx: Context) -> Sequence[Expr]:
    test = _truth(node.condition, ctx)

    def run(graph: Graph) -> list[Expr]:
        emit_nodes(graph, ctx)
        return [ctx.tensor(value) for value in graph.outputs]

    targets = [Var() for _ in node.outputs]
    if node.then is None or node.otherwise is None:
        with ctx.block() as failing:
            ctx.emit(py.Raise(Name("RuntimeError")(node.failure)))
        ctx.emit(py.If(_opposite(test) if node.then else test, failing))
        remaining = node.then or node.otherwise
        assert remaining is not None
        for target, result in zip(targets, run(remaining)):
            ctx.emit(Assign(target, result))
        return targets

    blocks, short = [], []
    for graph in (node.then, node.otherwise):
        with ctx.block() as block:
            results = run(graph)
            short.append(as_expression(block, results[0]))
            pending = dict(zip(targets, results))
            for target, value in zip(targets, graph.outputs):
                if pending[target] not in targets:
                    _compute_into(target, block, pending, value.dynamic_sizes())
            for target, result in pending.items():
                if result is not target:
                    ctx.emit(Assign(target, result))
        blocks.append(block)
    if len(targets) == 1 and None not in short:
        choice = conditional(test, *short)
        if len(list(choice.walk())) <= MAX_CONDITIONAL_PARTS:
            return [choice]
    ctx.emit(py.If(test, *blocks))
    return targets


class _Steps:
    """The variables that a loop carries from step to step, and the lists that it fills."""

    def __init__(self, node: Repetition, ctx: Context) -> None:
        self.node, self.ctx = node, ctx
        self.states = [Var() for _ in node.initial]
        for state, value in zip(self.states, node.initial):
            ctx.emit(Assign(state, ctx.tensor(value)))
        for state, value in zip(self.states, node.body.inputs):
            state.hint = "state" if isinstance(value.type, TensorType) else ""
            ctx.bind(value, state)
        self.stacked = node.outputs[len(self.states) :]
        self.lists = [Var("outputs", LIST) for _ in self.stacked]
        for items in self.lists:
            ctx.emit(Assign(items, []))

    def finish_step(self, results: Sequence[Value]) -> None:
        """Keep the results, then update all states at once: they may swap."""
        ctx, count = self.ctx, len(self.states)
        for items, value in zip(self.lists, results[count:]):
            ctx.emit(Evaluate(items.append(ctx.tensor(value))))
        updates = {
            state: ctx.tensor(value) for state, value in zip(self.states, results)
        }
        for state, old, new in zip(self.states, self.node.body.inputs, results):
            if updates[state] not in self.states:
                changing = set(old.dynamic_sizes()) ^ set(new.dynamic_sizes())
                _compute_into(state, ctx.statements, updates, changing)
        changed = {state: new for state, new in updates.items() if new is not state}
        reads_states = any(
            part in changed or type(part) is SizeOf
            for new in changed.values()
            for part in new.walk()
        )
        if reads_states and len(changed) > 1:
            ctx.emit(Assign(tuple(changed), tuple(changed.values())))
        else:
            for state, expr in changed.items():
                ctx.emit(Assign(state, expr))

    def results(self, courses: Iterable[Course]) -> list[Expr]:
        stacks = [
            self._stack(index, items, course)
            for index, (items, course) in enumerate(zip(self.lists, courses))
        ]
        return [*self.states, *stacks]

    def _stack(self, index: int, items: Expr, course: Course) -> Expr:
        output, ctx = self.stacked[index], self.ctx
        ordered = items[::-1] if course.backwards else items
        is_text = output.dtype is DType.STRING
        axis = {"axis" if is_text else "dim": unless(course.axis, 0)}
        stack = (np if is_text else torch).stack(ordered, **axis)
        if not self.node.empty_shapes:
            return stack
        shape = ctx.ints(self.node.empty_shapes[index])
        if is_text:
            return conditional(items, stack, np.empty(shape, dtype=Name("object")))
        return conditional(items, stack, torch.empty(shape, **ctx.like(output)))


@implements(Loop)
def loop(node: Loop, ctx: Context) -> list[Expr]:
    steps, (condition, *results) = _Steps(node, ctx), node.body.outputs
    counter, running = Var("i", INT), Var("keep_going", BOOL)
    ctx.counters[counter] = node.counter
    if node.condition:
        ctx.emit(Assign(running, _truth(node.condition, ctx)))
    with ctx.block() as body:
        emit_nodes(node.body, ctx)
        if not condition.scalar:
            ctx.emit(Assign(running, _truth(condition, ctx)))
        steps.finish_step(results)
    is_counted = node.count is not None or node.counter in _sizes_read(body)

    if (is_counted and node.condition) or not (node.condition or condition.scalar):
        with ctx.block() as leaving:
            ctx.emit(py.Break())
        with ctx.block() as check:
            ctx.emit(py.If(negation(running), leaving))
        body = check + body if node.condition else body + check
    if node.count:
        ctx.emit(py.For(counter, Name("range")(ctx.int(node.count)), body))
    elif is_counted:
        ctx.emit(py.For(counter, Name("itertools").count(), body))
    else:
        ctx.emit(py.While(running if node.condition else Literal(True), body))
    return steps.results(Course() for _ in steps.lists)


def in_step(targets: Sequence[Var], sources: Sequence[Expr]) -> tuple[Expr, Expr]:
    """The target and the iterable that go through several sequences side by side."""
    if len(targets) == 1:
        return targets[0], sources[0]
    return lift(tuple(targets)), Name("zip")(*sources, strict=True)


@implements(Scan)
def scan(node: Scan, ctx: Context) -> list[Expr]:
    steps = _Steps(node, ctx)
    length = node.length and ctx.let(ctx.int(node.length), "length", INT)
    sources = []
    for value, (axis, backwards) in zip(node.scanned, node.reading):
        x = ctx.tensor(value)[:length] if length else ctx.tensor(value)
        slices = x.unbind(axis) if axis else x.unbind()
        sources.append(Name("reversed")(slices) if backwards else slices)
    items = [Var("item") for _ in node.scanned]
    with ctx.block() as body:
        for value, item in zip(node.body.inputs[len(node.initial) :], items):
            ctx.bind(value, item)
        emit_nodes(node.body, ctx)
        steps.finish_step(node.body.outputs)
    ctx.emit(py.For(*in_step(items, sources), body))
    if length:
        missing = ctx.size(node.scanned[0], 0) - length
        for outputs in steps.lists:
            zeros = lift([torch.zeros_like(outputs[0])])
            ctx.emit(Evaluate(outputs.extend(zeros * missing)))
    return steps.results(node.writing)
