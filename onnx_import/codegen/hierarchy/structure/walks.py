"""Short walks along a chain, past the steps that do not matter."""

from __future__ import annotations

from collections.abc import Callable

from onnx_import.codegen.hierarchy.structure.parts import Part
from onnx_import.codegen.naming.roles import Step

MAX_WALK = 32  # steps between two layers that belong together
PROJECTIONS = (Step.LINEAR, Step.POINTWISE)
SHAPING = (Step.LAYOUT, Step.AFFINE)


def skip(
    part: Part | None,
    move: Callable[[Part], Part | None],
    skips: Callable[[Part], bool],
) -> Part | None:
    """The first part from `part` on that is not skipped."""
    for _ in range(MAX_WALK):
        if part is None or not skips(part):
            return part
        part = move(part)
    return None


def is_shaping(part: Part) -> bool:
    return part.kind in SHAPING
