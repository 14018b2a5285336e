"""A decoder's forward(), which takes and gives its cache without a line for each tensor."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from os.path import commonprefix

from onnx_import.codegen.context import Context
from onnx_import.codegen.generation.caches import follow_modules, pass_caches
from onnx_import.codegen.generation.entry import Entry
from onnx_import.codegen.generation.slots import Slot, are_per_layer, as_list, as_table
from onnx_import.codegen.python.annotations import INT
from onnx_import.codegen.python.expr import (
    Attribute,
    Expr,
    Name,
    Var,
    comprehension,
    literal_text,
    starred,
)
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.python.placeholders import SizeOf
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    Evaluate,
    For,
    Return,
    walk,
)
from onnx_import.ir.analysis.interface import find_heads
from onnx_import.ir.core.sizes import Symbol
from onnx_import.ir.nodes.matmul import MatMul


class Constants:
    """What the file defines before its classes."""

    def __init__(self, names: Namespace) -> None:
        self._names = names
        self._tables: dict[tuple[Slot, ...], str] = {}
        self.lines: list[str] = []
        self.defined: list[str] = []

    def _claim(self, hint: str) -> str:
        self.defined.append(self._names.claim(hint))
        return self.defined[-1]

    def table(self, slots: Sequence[Slot], hint: str) -> str:
        if tuple(slots) not in self._tables:
            source = self._selection(slots) or as_table(slots)
            self._tables[tuple(slots)] = name = self._claim(hint)
            self.lines.append(f"{name} = {source}")
        return self._tables[tuple(slots)]

    def _selection(self, slots: Sequence[Slot]) -> str:
        """Those of an earlier table whose kind starts with some word, such as decoder."""
        word = commonprefix([slot.kind for slot in slots])
        for whole, name in self._tables.items():
            if [slot for slot in whole if slot.kind.startswith(word)] == list(slots):
                test = f"slot[1].startswith({literal_text(word)})"
                return f"{{name: slot for name, slot in {name}.items() if {test}}}"
        return ""

    def names(self, slots: Sequence[Slot]) -> str:
        """Source that iterates over the names."""
        return self._tables.get(tuple(slots)) or as_list(slots)

    def inputs(self, entry: Entry) -> str:
        """A named tuple binds arguments just as a function with these parameters would."""
        past, fields = entry.past, []
        for are_states, run in itertools.groupby(entry.names, past.__contains__):
            if are_states:
                fields.append(f"*{self.names([past[value] for value in run])}")
            else:
                fields += [literal_text(entry.names[value]) for value in run]
        name = self._claim("Inputs")
        self.lines.append(f'{name} = namedtuple("{name}", [{", ".join(fields)}])')
        return name


def keep_last_logits(entry: Entry, ctx: Context) -> None:
    """Let a parameter say for how many positions the head runs. 0 stands for all."""
    logits = entry.interface.logits
    if logits is None or "last" in entry.names.values():
        return
    heads, count = find_heads(entry.graph, logits), Symbol("last")
    hidden = {head: head.a if isinstance(head, MatMul) else head.x for head in heads}
    for routine in entry.routine.walk():
        for statement in walk(routine.body):
            for var in statement.read() if statement.node in hidden else ():
                if hidden[statement.node] in ctx.values.get(var, ()):
                    cut: dict[Expr, Expr] = {var: var[:, -SizeOf(count) :]}
                    statement.rewrite(cut.get)
                    entry.last = entry.last or Var("last", INT)
    if entry.last:
        entry.routine.parameters.append(entry.last)
        ctx.counters[entry.last] = count


def gather_states(entry: Entry, constants: Constants) -> bool:
    """Pass the states as one object for each layer, if their names number the layers."""
    root = entry.routine
    parameters = dict(zip(entry.graph.inputs, root.parameters))
    past = {parameters[value]: slot for value, slot in entry.past.items()}
    slots = list({*past.values(), *entry.present.values()})
    is_field = all(not name.startswith("_") for name in entry.names.values())
    if not (is_field and are_per_layer(slots) and follow_modules(root, past)):
        return False
    assert root.body[-1].value is not None
    results = list(root.body[-1].value.parts)
    plain = {i: result for i, result in enumerate(results) if i not in entry.present}
    root.body[-1] = Return(list(plain.values()))
    count = 1 + max(slot.layer or 0 for slot in slots)
    present = [(results[index], slot) for index, slot in entry.present.items()]
    for index, slot in entry.present.items():
        result = results[index]
        if isinstance(result, Var) and result.hint == entry.graph.output_names[index]:
            result.hint = f"new_{slot.kind}"
    cache = pass_caches(root, past, present, count)

    fresh = comprehension(Name("Cache")(), Var(), Name("range")(count))
    prologue: Block = [Assign(cache, fresh)]
    if past:
        inputs, table = Var("inputs"), constants.table([*past.values()], "PAST")
        entry.inputs = constants.inputs(entry)
        bound = Name(entry.inputs)(Name("*args"), Name("**kwargs"))
        prologue = [Assign(inputs, bound), *prologue, _fill(cache, inputs, table)]
        fields: dict[Expr, Expr] = {
            var: Attribute(entry.names[value], [inputs])
            for value, var in parameters.items()
        }
        for statement in walk(root.body):
            statement.rewrite(fields.get)
        root.parameters = root.parameters[len(parameters) :]
    root.body[:] = [*prologue, *root.body[:-1], _result(entry, plain, cache, constants)]
    return True


def _fill(cache: Var, inputs: Var, table: str) -> For:
    name, layer, kind = Var("name"), Var("i"), Var("kind")
    tensor = Name("getattr")(inputs, name)
    fill = Name("setattr")(cache[layer], "past_" + kind, tensor)
    return For((name, (layer, kind)), Name(table).items(), [Evaluate(fill)])


def _result(
    entry: Entry, plain: dict[int, Expr], cache: Var, constants: Constants
) -> Return:
    results: list[Expr] = []
    indices = range(len(entry.graph.outputs))
    for is_plain, run in itertools.groupby(indices, plain.__contains__):
        if is_plain:
            results += [plain[index] for index in run]
        else:
            table = constants.table([entry.present[i] for i in run], "PRESENT")
            layer, kind = Var("i"), Var("kind")
            tensor = Name("getattr")(cache[layer], kind)
            slots = Name(table).values()
            results.append(starred(comprehension(tensor, (layer, kind), slots)))
    return Return(results)
