"""Name and replace the literals in a piece of code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from onnx_import.codegen.python.expr import (
    Attribute,
    BinaryOp,
    Call,
    Expr,
    Literal,
    Name,
    Slice,
)
from onnx_import.codegen.python.skeleton import is_open
from onnx_import.codegen.python.statements import Function, walk

# The names of positional arguments; the last one serves for any further.
_POSITIONAL = {
    r"\w*Linear": ("in_features", "out_features"),
    r"Conv\w*\dd|\w+Conv": ("in_channels", "out_channels", "kernel_size"),
    r"\w*Embedding": ("num_embeddings", "embedding_dim"),
    r"(Batch|Instance)Norm\dd|PReLU": ("channels",),
    r"GroupNorm": ("groups", "channels"),
    r"(Layer|RMS)Norm": ("dim",),
    r"LSTM|GRU|RNN": ("input_size", "hidden_size"),
    r"range": ("depth",),
    r"pad": ("x", "padding"),
    r"\w+_pool\dd|\w+Pool\dd": ("kernel_size",),
    r"unflatten": ("dim", "sizes"),
    r"leaky_relu|LeakyReLU": ("negative_slope",),
    r"[dD]ropout": ("dropout",),
    r"transpose|permute|(un)?squeeze|flatten|flip": ("dim",),
    r"reshape|expand|view|zeros|ones|empty|split": ("size",),
}
_OPERANDS = {"*": "scale", "/": "divisor", "+": "offset", "-": "offset"}


def literal_names(expr: Expr, name: str = "value") -> list[str]:
    """A name for each open literal of `expr`, in the order of `Expr.walk`."""
    if isinstance(expr, Literal):
        return [name] * is_open(expr)
    names = [name] * len(expr.parts)
    if isinstance(expr, Call):
        function = expr.parts[0]
        called = function.label if isinstance(function, Attribute | Name) else ""
        known = next(
            (n for p, n in _POSITIONAL.items() if re.fullmatch(p, called)), (name,)
        )
        names[1:] = [
            key or known[min(index, len(known) - 1)]
            for index, (key, _) in enumerate(expr.arguments())
        ]
    elif isinstance(expr, BinaryOp):
        names = [_OPERANDS.get(expr.label, name)] * 2
    elif isinstance(expr, Slice):
        names = ["start", "stop", "step"]
    return [
        found for part, n in zip(expr.parts, names) for found in literal_names(part, n)
    ]


def with_literals(expr: Expr, replacements: Iterable[Expr | None]) -> Expr:
    """Replace the open literals in the order of `Expr.walk`; None keeps one."""
    pending = iter(replacements)
    return expr.rewrite(
        lambda e: next(pending) if type(e) is Literal and is_open(e) else None
    )


def function_literal_names(function: Function) -> list[str]:
    return [
        n
        for s in walk(function.body)
        for e in s.expressions()
        for n in literal_names(e)
    ]


def replace_literals(function: Function, replacements: Iterator[Expr | None]) -> None:
    for statement in walk(function.body):
        statement.value = statement.value and with_literals(
            statement.value, replacements
        )
        statement.target = statement.target and with_literals(
            statement.target, replacements
        )
