"""The names that variables would like to have. `variables.py` has the last word."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from onnx_import.codegen.python.expr import Attribute, Expr, Var
from onnx_import.codegen.python.namespace import snake_case
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.sizes import Symbol
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Range
from onnx_import.ir.nodes.reshape import Expand, Rearrangement
from onnx_import.ir.nodes.slicing import Slice

_LASTING = re.compile(r"^(cos|sin|positions)$|mask$")


def result_hint(node: Node | None, hint_of: Callable[[Value], str]) -> str:
    """A mask that is cast or reshaped is still the mask."""
    if isinstance(node, Range):
        return "positions"
    if isinstance(node, Cast) and node.x.dtype is DType.BOOL:
        return "mask"
    if isinstance(node, Binary) and node.dtype is DType.BOOL:
        return "mask"
    if isinstance(node, Rearrangement | Expand | Cast | Slice):
        if lasting := _LASTING.search(hint_of(node.x)):
            return lasting.group()
    return ""


def is_auxiliary(var: Var) -> bool:
    """Whether a reader expects this parameter after the main ones."""
    return bool(_LASTING.search(var.hint))


def is_telling(output_name: str) -> bool:
    return bool(re.fullmatch(r"[a-zA-Z]{3}[\w.]{,24}", output_name))


def symbol_hint(symbol: Symbol) -> str:
    """A dimension's name from the file, if it says something."""
    name = re.sub(r"(?<=coder_)sequence_(?=length$)", "", symbol.name)
    is_generated = re.search(r"^(unk|s\d|d\d|p2o|Dynamic)|_dim_?\d|__\d", name)
    is_usable = name.isascii() and name.isidentifier() and 1 < len(name) < 24
    return snake_case(name) if is_usable and not is_generated else ""


def size_hint(symbol: Symbol, rank: int | None, axis: int | None) -> str:
    """For the size of `axis` in a tensor of `rank`. No axis stands for the rank itself."""
    if axis is None:
        return "rank"
    if name := symbol_hint(symbol):
        return name
    if axis == 0 and rank and rank > 1:
        return "batch"
    return {(4, 2): "height", (4, 3): "width"}.get((rank or 0, axis), "length")


def collection_hint(item: Var) -> str:
    """For the list that a loop fills. `keys` and `values` would pass for its inputs."""
    if item.hint in ("key", "value"):
        return f"new_{item.hint}s"
    return f"{item.hint or 'output'}s"


def singular(name: str) -> str:
    return re.sub(r"(?<=ch)es$|(?<![su])(?<!_re)(?<!^re)s(?=_?\d*$)", "", name) or name


def plural(name: str) -> str:
    return f"{name}es" if name.endswith(("s", "ch")) else f"{name}s"


def item_hint(container: Expr) -> str:
    if isinstance(container, Var):
        return f"layer_{container.hint}"
    name = singular(container.label) if isinstance(container, Attribute) else "layer"
    name = name.rstrip("_0123456789")
    return name if len(name) > 2 else "layer"


def common_hint(variables: Sequence[Var]) -> str:
    """`past_key` for past_key_values.0.key, past_key_values.1.key and so on."""
    hints = [var.hint for var in variables if var.hint]
    if len(set(hints)) > 1:
        hints = [re.sub(r"[\W_]*\d+", "", hint).strip("._") for hint in hints]
        hints = [re.sub("^past_key_values", "past", hint) for hint in hints]
    return hints[0] if len(set(hints)) == 1 and 2 * len(hints) > len(variables) else ""
