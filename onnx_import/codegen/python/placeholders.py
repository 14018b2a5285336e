"""Placeholders that emitters leave in expressions.

They are filled in once it is known which function a statement belongs to.
"""

from __future__ import annotations

from onnx_import.codegen.python.expr import Expr


class SizeOf(Expr):
    """The Python int for the Symbol in its label."""

    __slots__ = ()


class Ambient(Expr):
    """The model's current `device` or floating-point `dtype`, as its label says."""

    __slots__ = ()


class Reference(Expr):
    """The Member in its label, or a Routine to call."""

    __slots__ = ()


DEVICE = Ambient("device")
FLOAT_DTYPE = Ambient("dtype")
