"""What the builders of onnxruntime's operators ask of their operands."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.reader.raw import RawNode


def refuse(raw: RawNode, *flags: str, **inputs: int) -> None:
    used = [name for name in flags if raw.flag(name)]
    used += [name for name, index in inputs.items() if raw.optional(index)]
    if used:
        raise UnsupportedError(f"{used[0]} is not supported")


def fixed(size: Dim) -> int:
    if not isinstance(size, int):
        raise UnsupportedError("its hidden size is not fixed")
    return size


def split_along(
    raw: RawNode, x: Value, widths: Sequence[int], axis: int = -1
) -> list[Value]:
    operands = [x, constant(list(widths))]
    return raw.owner.call("Split", operands, {"axis": axis}, len(widths), raw.origin)
