"""Name a function's variables. A name is used again once its value is dead.

That reads like hand-written code, and it lets go of tensors that are no longer needed.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from string import digits

from onnx_import.codegen.python.annotations import TENSOR
from onnx_import.codegen.python.expr import (
    Attribute,
    BinaryOp,
    Call,
    Comprehension,
    Expr,
    Name,
    Var,
)
from onnx_import.codegen.python.namespace import (
    Namespace,
    identifier,
    numbered,
    snake_case,
)
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    For,
    Function,
    Statement,
    While,
    variables,
    walk,
)

ALWAYS_RESERVED = ("self", "torch", "F", "nn", "np", "Tensor", "float", "_")
MAX_DERIVED_LENGTH = 14
# Methods that say something about their result; after others the operand names it.
_TELLING = re.compile(
    r"mean|sum|cos|sin|a?max|a?min|cumsum|arange|zeros|ones|exp|log|norm|var|std|argmax"
)
_TENSOR_METHODS = ("gather", "expand", "reshape", "to", "unsqueeze", "repeat", "float")
_PLAIN_LAYER = re.compile(
    r"conv|linear|fc|ffn|dense|layer|block|forward|with_past|activation|reduce|expand|project|stem"
    r"|quantizer|(depth|point)wise|^(dw|pw|se|cv)\d*$"
)
_GENERIC = re.compile(r"(hidden|normed|[xyz])\d*")


def name_locals(function: Function, reserved: Iterable[str] = ()) -> dict[Var, str]:
    """Name every variable, and drop the assignments that became `x = x`."""
    namer = _Namer(function, reserved)
    namer.name_block(function.body)
    return namer.names


class _Namer:
    def __init__(self, function: Function, reserved: Iterable[str]) -> None:
        self.position: dict[Statement, int] = {}
        self.last_use: dict[Var, float] = {}
        self.reads: Counter[Var] = Counter()
        self.derived: dict[Var, list[Var]] = {}  # the results of reading each variable
        self.reserved = {*ALWAYS_RESERVED, *reserved}
        self._measure(function.body)
        self.names: dict[Var, str] = {}
        self.holders: dict[str, Var] = {}
        self.busy_until: dict[str, int] = {}
        namespace = Namespace(self.reserved)
        # Exact names first, so that a cleaned name never displaces one.
        for var in sorted(
            function.parameters, key=lambda v: identifier(v.hint) != v.hint
        ):
            unnamed = next((n for n in "xyz" if n not in namespace.taken), "x")
            name = identifier(var.hint) if var.hint else unnamed
            self._give(
                var, namespace.claim(f"{name}_" if name in self.reserved else name)
            )

    def _measure(self, block: Block) -> set[Var]:
        """Record where each variable is last needed; return those that `block` touches."""
        touched: set[Var] = set()
        for statement in block:
            self.position[statement] = here = len(self.position)
            read = statement.read()
            self.reads.update(read)
            for expr in statement.expressions():
                self.reserved.update(
                    e.label for e in expr.walk() if isinstance(e, Name)
                )
            is_loop = isinstance(statement, For | While)
            earlier = set(self.last_use) if is_loop else set()
            own = {*read, *statement.assigned()}
            self.last_use.update(dict.fromkeys(read, here))
            self.last_use.update(dict.fromkeys(statement.assigned(), here + 0.5))
            for inner in statement.blocks:
                own |= (inside := self._measure(inner))
                if is_loop:
                    local = {v for s in walk(inner) for v in s.assigned()} - earlier
                    kept = (inside - local).union(read, statement.assigned())
                    self.last_use.update(dict.fromkeys(kept, len(self.position) - 0.5))
            touched |= own
        return touched

    def _give(self, var: Var, name: str) -> None:
        self.names[var], self.holders[name] = name, var

    def _is_free(self, name: str, here: float) -> bool:
        holder = self.holders.get(name)
        return name not in self.reserved and (
            holder is None or self.last_use.get(holder, -1) <= here
        )

    def _free_name(self, name: str, here: float) -> str:
        name = f"{name}_" if name in self.reserved else name
        if _GENERIC.fullmatch(name) and not self._is_free(name, here):
            name = name.rstrip(digits)
        # Past a few numbers, search on from the last one given, to stay linear.
        number, candidate = 1, name
        while not self._is_free(candidate, here):
            number = max(number + 1, self.busy_until.get(name, 0) if number > 16 else 0)
            candidate = numbered(name, number)
        self.busy_until[name] = max(number, self.busy_until.get(name, 0))
        return candidate

    def name_block(self, block: Block) -> None:
        for statement in block:
            here = self.position[statement]
            for expr in statement.expressions():
                for inner in expr.walk():
                    if type(inner) is Comprehension:
                        self._name_bound(inner, here)
            operands = list(dict.fromkeys(statement.read()))
            targets = statement.assigned()
            for var in targets:
                if var in self.names:
                    continue
                may_be_skipped = len(targets) > 1 or isinstance(statement, For)
                if may_be_skipped and not self.reads[var]:
                    self.names[var] = "_"
                else:
                    wish = self._wish(var, statement, operands, here)
                    self._give(var, self._free_name(wish, here))
            for operand in operands:
                self.derived.setdefault(operand, []).extend(targets)
            for nested in statement.blocks:
                self.name_block(nested)
        block[:] = [statement for statement in block if not self._is_idle(statement)]

    def _name_bound(self, comprehension: Expr, here: int) -> None:
        element, target, _ = comprehension.parts
        for var in variables(target):
            self.last_use[var] = here
            name = self._free_name(identifier(var.hint or "item"), here - 1)
            self._give(var, name if var in variables(element) else "_")

    def _is_idle(self, statement: Statement) -> bool:
        target, value = statement.target, statement.value
        is_copy = type(statement) is Assign and type(target) is type(value) is Var
        return is_copy and self.names[target] == self.names[value]  # type: ignore[index]

    def _wish(
        self, var: Var, statement: Statement, operands: list[Var], here: int
    ) -> str:
        value = statement.value
        assert value is not None
        dying = [v for v in operands if self.last_use[v] <= here]
        if isinstance(value, Var) and dying and statement.target is var:
            if type(statement) is Assign and value.hint in ("", var.hint):
                return self.names[value]
        if var.hint:
            return identifier(var.hint)
        if var.annotation != TENSOR:
            return "items" if var.annotation.is_list else "value"
        dying = [v for v in dying if v.annotation == TENSOR]
        described = self._describe(value)
        has_live_sibling = any(
            self.last_use[sibling] > here and sibling.annotation == TENSOR
            for operand in dying
            if not operand.hint
            for sibling in self.derived.get(operand, ())[-4:]
        )
        if described and has_live_sibling:
            return described
        kept = self.names[dying[0]] if dying and dying[0] is operands[0] else ""
        kept = "" if not kept or dying[0].hint or _TELLING.match(kept) else kept
        is_chain = len(dying) == 1 and not isinstance(value, BinaryOp)
        is_specific = kept and is_chain and not _GENERIC.fullmatch(kept)
        if self._is_free("x", here) and not is_specific:
            return "x"
        if kept:
            return "hidden" if kept == "normed" and described != kept else kept
        if described:
            return described
        return next((n for n in ("y", "z") if self._is_free(n, here)), "x")

    def _describe(self, expr: Expr) -> str:
        """A name after the layer or the telling function that the value comes from."""
        while expr.parts:
            if isinstance(expr, Call):
                function, *arguments = expr.parts
                is_method = getattr(function, "label", "") in _TENSOR_METHODS
                if not is_method and (name := _layer_name(function)):
                    return name
                if isinstance(function, Attribute) and _TELLING.fullmatch(
                    function.label
                ):
                    return {"sum": "total", "arange": "positions"}.get(
                        function.label, function.label
                    )
                is_function = not function.parts or type(function.parts[0]) is Name
                expr = arguments[0] if is_function and arguments else function
            elif isinstance(expr, BinaryOp) and not expr.parts[0].parts:
                expr = expr.parts[1]
            else:
                expr = expr.parts[0]
        return ""


def _layer_name(function: Expr) -> str:
    """`q` for `self.q_proj`, and nothing for what is no attribute of `self`."""
    labels = []
    while function.parts and not isinstance(function, Call):
        labels.append(function.label)
        function = function.parts[0]
    if not (isinstance(function, Name) and function.label == "self"):
        return ""
    name = next((label for label in labels if isinstance(label, str)), "")
    name = re.sub(
        r"_(proj|embeddings?)$|^(conv|linear|to)_(?=[a-z])", "", snake_case(name)
    )
    if re.search("norm|^ln|^bn", name):
        return "normed"
    is_item = labels and not isinstance(labels[0], str)
    if is_item or _PLAIN_LAYER.search(name) or len(name) > MAX_DERIVED_LENGTH:
        return "hidden"
    return identifier(name) if name else ""
