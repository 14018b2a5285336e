"""Parameters that follow from others, as padding does from the size of a kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from onnx_import.codegen.naming.arguments import is_width_name
from onnx_import.codegen.python.expr import Expr

# Small numbers, which are multiples of each other by chance.
_UNRELATED = ("kernel_size", "stride", "padding", "dilation", "depth", "scale_factor")
MAX_FACTOR = 64


def precedence(name: str) -> int:
    """Others follow from widths and kernels, and not the other way round."""
    return 0 if is_width_name(name) or name == "kernel_size" else 1


def formula(
    name: str, values: Sequence[object], base_name: str, bases: Sequence[object]
) -> Callable[[Expr], Expr] | None:
    """How to get `values` from `bases`, if one way fits every instance."""
    pairs = [(a, b) for a, b in zip(bases, values) if type(a) is int and type(b) is int]
    if len(pairs) < len(values):
        return None
    if name.endswith("padding") and base_name.endswith("kernel_size"):
        return (lambda base: base // 2) if all(b == a // 2 for a, b in pairs) else None
    if name.endswith(_UNRELATED) or base_name.endswith(_UNRELATED):
        return None
    return _arithmetic(set(pairs)) if min(map(min, pairs)) > 0 else None


def _arithmetic(pairs: set[tuple[int, int]]) -> Callable[[Expr], Expr] | None:
    first, wanted = min(pairs)
    factor, divisor, offset = wanted // first, first // wanted, wanted - first
    is_telling = len(pairs) > 2  # two instances agree too easily
    if factor <= MAX_FACTOR and all(b == factor * a for a, b in pairs):
        return lambda base: factor * base
    if divisor <= MAX_FACTOR and all(a == divisor * b for a, b in pairs):
        if is_telling or divisor.bit_count() == 1:
            return lambda base: base // divisor
    if all(b == a * a for a, b in pairs):
        return lambda base: base * base
    if is_telling and all(b == a + offset for a, b in pairs):
        return lambda base: base + offset if offset > 0 else base - -offset
    return None
