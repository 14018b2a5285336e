"""Give one form to instances that differ by a residual, an activation or a child.

Each instance's own code is rewritten into an equal one that has all the steps, with a
literal that turns each on or off. Those literals then become arguments like any other.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from onnx_import.codegen.classes.alignment import (
    Alignment,
    align,
    flag_name,
    is_plain_activation,
    occurrences,
)
from onnx_import.codegen.classes.children import children_fit, unify_children
from onnx_import.codegen.classes.definitions import Instance
from onnx_import.codegen.hierarchy.discover.sequential import as_layer
from onnx_import.codegen.python.expr import Code, Expr, Literal, Var, conditional
from onnx_import.codegen.python.statements import Assign, Block, Statement, walk
from onnx_import.codegen.python.symbols import SELF, F, nn
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module, Routine

MAX_OPTIONAL = 5  # steps that an instance may lack
MAX_COMPARED = 16  # classes that a variant is tried against

Variant = list[Instance]  # with the same code, apart from literals


@dataclass
class _Merger:
    """Variants that all fit into the first."""

    variants: list[Variant]
    alignments: list[Alignment] = field(default_factory=list)

    def add(self, variant: Variant) -> bool:
        longest, other = self.variants[0][0], variant[0]
        if not (isinstance(longest.unit, Module) and isinstance(other.unit, Module)):
            return False
        if len(longest.functions) != 2 or len(other.functions) != 2:
            return False
        if not all(map(_names_each_child, (longest, other))):
            return False
        absent = longest.unit.children.keys() - other.unit.children.keys()
        alignment = align(longest.functions[1], other.functions[1], absent)
        if alignment is None or len(alignment.passed) > MAX_OPTIONAL:
            return False
        if not children_fit(
            [each for some in [*self.variants, variant] for each in some]
        ):
            return False
        self.variants.append(variant)
        self.alignments.append(alignment)
        return True

    def unify(self) -> None:
        if not self.alignments:
            return
        template = self.variants[0][0].functions[1]
        steps = [_Step(statement) for statement in template.body]
        whole = Alignment(list(range(len(steps))))
        for variant, alignment in zip(self.variants, [whole, *self.alignments]):
            for forward in (instance.functions[1] for instance in variant):
                own = dict(zip(template.parameters, forward.parameters))
                forward.body[:] = [
                    step.add(own, alignment.passed)
                    if match is None
                    else step.rewire(forward.body[match], own)
                    for step, match in zip(steps, alignment.matches)
                ]
        for step in steps:
            step.make_optional()
        unify_children([instance for variant in self.variants for instance in variant])


def _names_each_child(instance: Instance) -> bool:
    """Code that iterates over its children would also run what is added to them."""
    assert isinstance(instance.unit, Module)
    exprs = (e for s in walk(instance.functions[1].body) for e in s.expressions())
    used = {p.label for e in exprs for p in e.walk() if p.parts[:1] == (SELF,)}
    return "children" not in used and not any(map(str.isdigit, instance.unit.children))


class _Step:
    """A statement of the longest variant, and what each instance has in its place."""

    def __init__(self, statement: Statement) -> None:
        self.value, self.variables = statement.value, occurrences(statement)
        self.is_activation = is_plain_activation(statement)
        self.flag = flag_name(statement)
        self.statements: list[Statement] = []
        self.added: dict[Statement, int] = {}  # with the operand that they pass on

    def rewire(self, statement: Statement, own: dict[Var, Var]) -> Statement:
        """Let it read the results of added steps, where the longest variant does."""
        pairs = zip(self.variables, occurrences(statement))
        variables = iter([own.setdefault(var, twin) for var, twin in pairs])
        for inner in walk([statement]):
            inner.rewrite(lambda expr: next(variables) if type(expr) is Var else None)
        self.statements.append(statement)
        return statement

    def add(self, own: dict[Var, Var], passed: dict[Var, Var]) -> Statement:
        assert self.value is not None
        target = self.variables[-1]
        own[target] = Var(own[passed[target]].hint, target.annotation)
        value = self.value.rewrite(
            lambda expr: own[expr] if type(expr) is Var else None
        )
        self.statements.append(statement := Assign(own[target], value))
        self.added[statement] = self.variables.index(passed[target])
        return statement

    def make_optional(self) -> None:
        """A child needs nothing here, as `nn.Identity` will take its place."""
        if self.is_activation:
            _pass_activation(self.statements, self.added)
        elif self.flag and self.added:
            usual = next(iter(self.added.values()))
            for statement in self.statements:
                is_own = statement not in self.added
                flag = Literal(is_own, is_default=not is_own, hint=self.flag)
                operand = occurrences(statement)[self.added.get(statement, usual)]
                statement.value = conditional(flag, statement.value, operand)


def _pass_activation(statements: Block, added: Collection[Statement]) -> None:
    if len({"" if s in added else _layer(s).render({}) for s in statements}) == 1:
        return
    functions = [nn.Identity() if s in added else _function(s) for s in statements]
    codes = [Code(function.render({})) for function in functions]
    usual = Counter(codes).most_common(1)[0][0]
    for statement, code in zip(statements, codes):
        is_default = code == usual and code.module == F.label
        statement.value = Literal(code, is_default, "activation")(*statement.read())


def _layer(activation: Statement) -> Expr:
    layer = as_layer(activation)
    assert layer is not None
    return layer


def _function(activation: Statement) -> Expr:
    """`F.relu` for `F.relu(x)`, and a layer where the function needs arguments.

    Only ReLU stays in place: the others have no such function, and no layer can be
    an argument's default.
    """
    assert activation.value is not None
    layer, name = _layer(activation), activation.value.parts[0].label
    if layer.render({}).endswith("(inplace=True)"):
        return F.relu_ if name == "relu" else getattr(F, name)
    return getattr(F, name) if layer.render({}).endswith("()") else layer


def _length(variant: Variant) -> list[int]:
    return [len(function.body) for function in reversed(variant[0].functions)]


def unify_variants(variants: list[Variant]) -> None:
    """Rewrite the variants of one family, so that as many as possible become alike."""
    mergers: list[_Merger] = []
    for variant in sorted(variants, key=_length, reverse=True):
        if not any(merger.add(variant) for merger in mergers[:MAX_COMPARED]):
            mergers.append(_Merger([variant]))
    for merger in mergers:
        merger.unify()


def unify_activation_layers(family: list[Module | Routine]) -> None:
    """In an nn.Sequential they are layers, which become literals as they are."""
    children = (c for m in family if isinstance(m, Module) for c in m.children.values())
    layers = [c for c in children if isinstance(c, Member) and c.hint == "activation"]
    codes = [Code(layer.init.render({})) for layer in layers]
    if len(set(codes)) > 1:
        for layer, code in zip(layers, codes):
            layer.init = Literal(code, hint="activation")
