"""What each emitted statement reads, defines and uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from onnx_import.codegen.python.expr import Var
from onnx_import.codegen.python.placeholders import Reference, SizeOf
from onnx_import.codegen.python.statements import Block, Statement, walk
from onnx_import.codegen.state.members import Member
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.origin import Origin
from onnx_import.ir.core.sizes import Symbol

Key = Var | Symbol


def origin_of(statement: Statement) -> Origin:
    return statement.node.origin if statement.node else Origin("")


class Dataflow:
    """A size counts as a variable that the first tensor of that size defines."""

    def __init__(
        self, body: Block, parameters: list[Var], values: dict[Var, list[Value]]
    ) -> None:
        self.values = values
        self.statements = list(walk(body))
        self.position = {s: index for index, s in enumerate(self.statements)}
        self.reads: dict[Statement, list[Key]] = {}
        self.members: dict[Statement, list[Member]] = {}
        self.sources: dict[Statement, list[Statement]] = {}
        self.users: dict[Statement, list[Statement]] = {s: [] for s in self.statements}
        self.member_users: dict[Member, list[Statement]] = {}
        # Statements that depend on no weight and no layer, such as those that make masks.
        self.prologue: set[Statement] = set()
        self.writes = Counter(v for s in self.statements for v in s.assigned())
        # The loop states that a size may be read from, until they are assigned again.
        self.states: dict[Key, list[Var]] = {}
        for var in (var for var, count in self.writes.items() if count > 1):
            for symbol in self.carried(var):
                self.states.setdefault(symbol, []).append(var)
        given = {symbol for var in parameters for symbol in self.carried(var)}
        writer: dict[Key, Statement] = {}
        for statement in self.statements:
            reads: list[Key] = [*statement.read()]
            members = []
            for expr in statement.expressions():
                for part in expr.walk():
                    if type(part) is SizeOf and part.label not in given:
                        reads.append(part.label)
                    elif type(part) is Reference:
                        members.append(part.label)
            self.reads[statement] = reads
            self.members[statement] = list(dict.fromkeys(members))
            for member in self.members[statement]:
                self.member_users.setdefault(member, []).append(statement)
            sources = list(dict.fromkeys(writer[key] for key in reads if key in writer))
            self.sources[statement] = sources
            for source in sources:
                self.users[source].append(statement)
            if self.is_weightless(statement) and self.prologue.issuperset(sources):
                self.prologue.add(statement)
            for var in statement.assigned() + statement.mutated():
                writer[var] = statement
                for symbol in self.carried(var):
                    writer.setdefault(symbol, statement)

    def carried(self, var: Var) -> Iterator[Symbol]:
        for value in self.values.get(var, ()):
            for _, size in value.dynamic_sizes():
                if isinstance(symbol := size.atom, Symbol):
                    yield symbol

    def is_weightless(self, statement: Statement) -> bool:
        members = self.members[statement]
        return not statement.blocks and all(member.is_copyable for member in members)
