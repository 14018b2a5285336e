"""Names for the literals that become the parameters of a class."""

from __future__ import annotations

import re
from collections.abc import Sequence

from onnx_import.codegen.python.expr import (
    Attribute,
    BinaryOp,
    Call,
    Expr,
    Literal,
    Name,
    Slice,
)
from onnx_import.codegen.python.namespace import identifier
from onnx_import.codegen.python.skeleton import is_open
from onnx_import.codegen.python.statements import Function, Statement, walk

_WIDTH = re.compile(r"(?:(in|out|hidden)_)?(channels|features)")
# The names of positional arguments; the last one serves for any further.
_POSITIONAL = {
    r"\w*Linear": ("in_features", "out_features"),
    r"Conv\w*\dd|\w+Conv": ("in_channels", "out_channels", "kernel_size"),
    r"\w*Embedding": ("num_embeddings", "embedding_dim"),
    r"(Batch|Instance)Norm\dd|PReLU": ("channels",),
    r"GroupNorm": ("groups", "channels"),
    r"(Layer|RMS)Norm": ("dim",),
    r"\w*LSTM|GRU|RNN": ("input_size", "hidden_size"),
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
        return [expr.hint or name] if is_open(expr) else []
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


def statement_literal_names(statement: Statement) -> list[str]:
    return [name for expr in statement.expressions() for name in literal_names(expr)]


def function_literal_names(function: Function) -> list[str]:
    return [name for s in walk(function.body) for name in statement_literal_names(s)]


def qualified(name: str, child: str) -> str:
    """`se_channels` for the `hidden_channels` of the child `se`."""
    width = _WIDTH.fullmatch(name)
    return identifier(f"{child}_{width[2] if width else name}")


def is_width_name(name: str) -> bool:
    return bool(_WIDTH.fullmatch(name))


def parameter_name(uses: Sequence[str]) -> str:
    """A width that one layer gives and the next takes is a hidden one."""
    widths = [match for use in uses if (match := _WIDTH.fullmatch(use))]
    if not widths or not (uses[0] == "dim" or is_width_name(uses[0])):
        telling = (name for name in ("dilation", "size") if name in uses)
        is_vague = uses[0] in ("padding", "start", "stop")
        return next(telling, uses[0]) if is_vague else identifier(uses[0])
    side, unit = widths[0].groups()
    if {match[1] for match in widths} >= {"in", "out"}:
        return unit if side == "in" else f"hidden_{unit}"
    return widths[0].group()
