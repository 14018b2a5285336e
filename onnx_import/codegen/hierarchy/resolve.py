"""Fill in the placeholders of each routine from what it has in scope.

Sizes, the device and the dtype are read off tensors at hand. What a routine cannot
find becomes a parameter, and the search goes on in its caller.
"""

from __future__ import annotations

from collections import ChainMap, Counter
from dataclasses import dataclass, field

from onnx_import.codegen.context import Context
from onnx_import.codegen.naming.hints import size_hint, symbol_hint
from onnx_import.codegen.python.annotations import INT, MODULE, TENSOR, Annotation
from onnx_import.codegen.python.expr import Attribute, Display, Expr, Name, Var
from onnx_import.codegen.python.placeholders import Ambient, Reference, SizeOf
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    If,
    Return,
    Statement,
    walk,
)
from onnx_import.codegen.python.symbols import nn, torch
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module, Routine
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.sizes import Symbol
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.size_list import SizeList

MAX_HINT = 16  # a longer name is clumsy in `name.device`


def resolve(root: Routine, ctx: Context) -> None:
    assert root.module is not None
    paths = {member: path for path, member in root.module.members()}
    hints = {
        size.atom: size_hint(size.atom, value.rank, axis)
        for values in reversed(ctx.values.values())
        for value in values
        for axis, size in value.dynamic_sizes()
        if isinstance(size.atom, Symbol)
    }
    resolvers: dict[Routine, _Resolver] = {}
    for routine in root.walk():
        resolvers[routine] = _Resolver(
            routine, routine is root, ctx, paths, hints, resolvers
        )
        resolvers[routine].run()
    for resolver in resolvers.values():
        resolver.finish()


@dataclass
class _Visible:
    """What is in scope at some point of a block."""

    carriers: ChainMap[Symbol, tuple[Var, int | None]] = field(default_factory=ChainMap)
    sizes: ChainMap[Symbol, Var] = field(default_factory=ChainMap)
    # For "device" and "dtype": the first tensor, the one that lives longest, and the last.
    oldest: dict[str, Var] = field(default_factory=dict)
    longest: dict[str, Var] = field(default_factory=dict)
    newest: dict[str, Var] = field(default_factory=dict)
    callees: list[Routine] = field(default_factory=list)

    def nested(self) -> _Visible:
        return _Visible(
            self.carriers.new_child(),
            self.sizes.new_child(),
            dict(self.oldest),
            dict(self.longest),
            dict(self.newest),
            list(self.callees),
        )


class _Resolver:
    def __init__(
        self,
        routine: Routine,
        is_root: bool,
        ctx: Context,
        paths: dict[Member, tuple[str, ...]],
        hints: dict[Symbol, str],
        resolvers: dict[Routine, _Resolver],
    ) -> None:
        self.routine, self.is_root, self.ctx = routine, is_root, ctx
        self.paths, self.hints, self.resolvers = paths, hints, resolvers
        self.top = _Visible()
        self.passed: dict[object, Var] = {}
        self.size_reads: dict[Var, dict[int | None, Var]] = {}  # by carrier and axis
        self.before: dict[Statement, list[Statement]] = {}
        for statement, callee in routine.calls.items():
            statement.value = self._callee(callee)(*callee.arguments)
        self.position = {s: index for index, s in enumerate(walk(routine.body))}
        self.last_read = {v: i for s, i in self.position.items() for v in s.read()}
        self.writes = Counter(var for s in self.position for var in s.assigned())

    def _callee(self, callee: Routine) -> Expr:
        if callee.module is None:
            return Reference(callee)
        assert self.routine.module is not None
        module = self.routine.module.access(callee.module.path)
        assert module is not None
        return module if callee.name == "forward" else Attribute(callee.name, [module])

    def run(self) -> None:
        for var in self.routine.parameters:
            self._offer(var, self.top)
        self._resolve_block(self.routine.body, self.top)

    def _offer(self, var: Var, visible: _Visible) -> None:
        if var in self.ctx.counters:
            visible.sizes[self.ctx.counters[var]] = var
        for value in self.ctx.values.get(var, ()):
            for axis, size in value.dynamic_sizes():
                if (
                    isinstance(symbol := size.atom, Symbol)
                    and symbol not in visible.carriers
                ):
                    visible.carriers[symbol] = var, axis
            if not isinstance(value.type, TensorType):
                continue
            is_list = isinstance(value.producer, SizeList)
            kinds = [] if is_list or value.dtype is DType.STRING else ["device"]
            if self.ctx.precision.follows(value):
                kinds.append("dtype")
            for kind in kinds:
                visible.newest[kind] = var
                visible.oldest.setdefault(kind, var)
                best = visible.longest.setdefault(kind, var)
                if self.last_read.get(var, -1) > self.last_read.get(best, -1):
                    visible.longest[kind] = var

    def _resolve_block(self, block: Block, visible: _Visible) -> None:
        for statement in block:

            def fill(expr: Expr, statement: Statement = statement) -> Expr | None:
                if type(expr) is SizeOf:
                    return self._size(expr.label, visible, statement)
                if type(expr) is Ambient:
                    return self._ambient(expr, visible, statement)
                if type(expr) is Reference and isinstance(expr.label, Member):
                    return self._member(expr)
                return None

            statement.rewrite(fill)
            for inner in statement.blocks:
                nested = visible.nested()
                for var in statement.assigned():
                    self._offer(var, nested)
                self._resolve_block(inner, nested)
            for var in _defined(statement):
                self._offer(var, visible)
            if statement in self.routine.calls:
                visible.callees.append(self.routine.calls[statement])

    def _parameter(
        self, key: object, argument: Expr, hint: str, annotation: Annotation
    ) -> Var:
        if self.is_root:
            raise UnsupportedError("it needs a size that no tensor has any more")
        if key not in self.passed:
            self.passed[key] = Var(hint, annotation)
            self.routine.parameters.append(self.passed[key])
            self.routine.arguments.append(argument)
        return self.passed[key]

    # Sizes

    def _size(self, symbol: Symbol, visible: _Visible, user: Statement) -> Var:
        if symbol in visible.sizes:
            return visible.sizes[symbol]
        if symbol in visible.carriers:
            carrier, axis = visible.carriers[symbol]
            rank = self.ctx.values[carrier][0].rank
            var = Var(size_hint(symbol, rank, axis), INT)
            # It changes, or may lack the axis unless this block runs: read it on the spot.
            is_unsure = rank is None
            if self.writes[carrier] > 1 or (is_unsure and visible is not self.top):
                self.before.setdefault(user, []).append(_read_size(var, carrier, axis))
            else:
                var = self.size_reads.setdefault(carrier, {}).setdefault(axis, var)
        elif source := self._exporter(symbol, visible):
            var = self.resolvers[source].export(symbol)
        else:
            hint = self.hints.get(symbol) or symbol_hint(symbol) or "size"
            var = self._parameter(symbol, SizeOf(symbol), hint, INT)
        visible.sizes[symbol] = var
        return var

    def _exporter(self, symbol: Symbol, visible: _Visible) -> Routine | None:
        """An earlier callee that alone has a tensor of this size."""
        for callee in visible.callees:
            inner = self.resolvers[callee]
            carrier = inner.top.carriers.get(symbol)
            if carrier or inner._exporter(symbol, inner.top):
                return callee
        return None

    def export(self, symbol: Symbol) -> Var:
        var = self._size(symbol, self.top, self.routine.body[-1])
        if var not in self.routine.results:
            self.routine.results.append(var)
        return var

    # Members, device and dtype

    def _member(self, reference: Expr) -> Expr:
        member, module = reference.label, self.routine.module
        path = self.paths[member]
        if access := module and module.access(path):
            return access
        annotation = MODULE if member.is_layer else TENSOR
        hint = member.hint if path[-1].isdigit() else path[-1]
        return self._parameter(member, reference, hint, annotation)

    def _ambient(self, wanted: Expr, visible: _Visible, user: Statement) -> Expr:
        kind = wanted.label
        source: Expr | None = None
        if kind in visible.newest:
            # Reading a tensor that is needed later anyway keeps nothing alive.
            oldest, newest = visible.oldest[kind], visible.newest[kind]
            options = [
                var
                for var in (oldest, visible.longest[kind], newest)
                if self.last_read.get(var, -1) >= self.position[user] or var.hint
                if len(var.hint) <= MAX_HINT
            ]
            source = options[0] if options else newest
        source = source or self._own_tensor(kind)
        if source is None:
            return self._parameter(kind, wanted, kind, Annotation(f"torch.{kind}"))
        return Attribute(kind, [source])

    def _own_tensor(self, kind: str) -> Expr | None:
        module = self.routine.module
        if module is None:
            return None
        for path, member in module.members():
            for key, weight in member.weights.items():
                if kind == "device" or weight.data.dtype is self.ctx.precision.main:
                    return module.access((*path, *filter(None, key.split("."))))
        return self._anchor(module) if self.is_root else None

    def _anchor(self, module: Module) -> Expr | None:
        empty = torch.empty(0)
        if (main := self.ctx.precision.main) not in (None, DType.FLOAT32):
            empty = torch.empty(0, dtype=getattr(torch, str(main)))
        anchor = Member(nn.Buffer(empty, persistent=False), "anchor", ())
        anchor.comment = "Tells forward() where the model has been moved."
        module.children.setdefault("_anchor", anchor)
        return module.access(("_anchor",))

    # Writing it down

    def finish(self) -> None:
        routine = self.routine
        for statement, callee in routine.calls.items():
            results = callee.results
            statement.target = (
                results[0] if len(results) == 1 else Display(tuple, results)
            )
        reads = [s for var in routine.parameters for s in self._reads_of(var)]
        routine.body[:] = reads + self._with_size_reads(routine.body)
        if not self.is_root:
            routine.body[-1] = Return(routine.results)

    def _with_size_reads(self, block: Block) -> Block:
        complete: Block = []
        for statement in block:
            complete += [*self.before.get(statement, ()), statement]
            reads = [s for var in statement.assigned() for s in self._reads_of(var)]
            statement.blocks = [self._with_size_reads(b) for b in statement.blocks]
            if statement.blocks:
                statement.blocks[0][:0] = reads
            else:
                complete += reads
        return complete

    def _reads_of(self, carrier: Var) -> Block:
        wanted = self.size_reads.get(carrier, {})
        rank = self.ctx.values[carrier][0].rank if wanted else None
        if len(wanted) < 2 or rank is None:
            return [_read_size(var, carrier, axis) for axis, var in wanted.items()]
        targets = tuple(wanted.get(axis) or Var() for axis in range(rank))
        return [Assign(targets, carrier.shape)]


def _read_size(var: Var, carrier: Var, axis: int | None) -> Statement:
    if carrier.annotation.is_list:
        return Assign(var, Name("len")(carrier))
    return Assign(var, carrier.ndim if axis is None else carrier.shape[Name(str(axis))])


def _defined(statement: Statement) -> list[Var]:
    """The variables that are sure to be bound after `statement`."""
    if isinstance(statement, If):
        then, otherwise = (
            [v for s in b for v in _defined(s)] for b in statement.blocks
        )
        return [var for var in then if var in otherwise]
    return [] if statement.blocks else statement.assigned()
