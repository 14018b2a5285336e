"""The geometry of a sliding window, shared by convolution and pooling."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim, Size, formula, unknown

if TYPE_CHECKING:
    from onnx_import.ir.reader.raw import RawNode


@dataclass(frozen=True)
class Window:
    """One entry per spatial axis. `same` means that the pads depend on run-time sizes."""

    kernel: tuple[Dim, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    before: tuple[int, ...]
    after: tuple[int, ...]
    same: str = ""  # or "SAME_UPPER" or "SAME_LOWER"
    # Where SAME's windows leave elements over, onnxruntime skips half of those beyond
    # this many at the start. `before` is then negative.
    slack: int = 0

    @property
    def rank(self) -> int:
        return len(self.kernel)

    @property
    def extents(self) -> tuple[Dim, ...]:
        """The kernel's sizes with the gaps that dilation puts in."""
        return tuple((k - 1) * d + 1 for k, d in zip(self.kernel, self.dilations))

    @property
    def is_dilated(self) -> bool:
        return max(self.dilations) > 1

    @property
    def is_padded(self) -> bool:
        return bool(self.same) or any(self.before + self.after)

    @property
    def is_symmetric(self) -> bool:
        return not self.same and self.before == self.after

    def with_pads(self, before: Sequence[int], after: Sequence[int]) -> Window:
        return dataclasses.replace(
            self, before=tuple(before), after=tuple(after), same=""
        )

    def without_pads(self) -> Window:
        return self.with_pads([0] * self.rank, [0] * self.rank)

    def with_total_pads(self, totals: Sequence[Dim]) -> Window:
        """Share these pads between both ends as `same` says, if they are numbers."""
        fixed = [max(total, 0) for total in totals if isinstance(total, int)]
        if len(fixed) < len(totals):
            return self
        odd = 0 if self.same == "SAME_UPPER" else 1  # the share of an odd total
        before = [(total + odd) // 2 for total in fixed]
        return self.with_pads(before, [t - b for t, b in zip(fixed, before)])

    def input_sizes(self, x: Value) -> list[Dim]:
        if x.rank not in (None, self.rank + 2):
            raise InvalidModelError(f"a {self.rank}-d window cannot slide over {x!r}")
        return [x.dim(axis + 2) for axis in range(self.rank)]

    def fitted_to(self, x: Value, slack: int = 0) -> Window:
        """The window with SAME padding as numbers, where the sizes allow it."""
        sizes = self.input_sizes(x)
        if not self.same:
            return self
        if self.same == "SAME_LOWER":
            slack += 1
        totals = [
            extent - 1 - formula("%", size - 1, stride)
            for size, extent, stride in zip(sizes, self.extents, self.strides)
        ]
        window = self.with_total_pads(totals)
        if window.same:
            return dataclasses.replace(self, slack=slack)
        skips = [max(-t - slack, 0) // 2 for t in totals if isinstance(t, int)]
        before = [pad - skip for pad, skip in zip(window.before, skips)]
        return window.with_pads(before, window.after)

    @property
    def may_skip(self) -> bool:
        """Whether some run-time size makes SAME skip elements at the start."""
        return bool(self.same) and any(
            stride - (extent if isinstance(extent, int) else 1) - self.slack >= 2
            for stride, extent in zip(self.strides, self.extents)
        )

    def output_sizes(self, x: Value) -> list[Dim]:
        sizes: list[Dim] = []
        for axis, size in enumerate(self.input_sizes(x)):
            room = size + self.before[axis] + self.after[axis] - self.extents[axis]
            room, stride = size - 1 if self.same else room, self.strides[axis]
            if isinstance(room, Size):
                sizes.append(room + 1 if stride == 1 else unknown(derived_from=[size]))
            elif room < 0:
                raise InvalidModelError(f"its window {self.extents} exceeds {x!r}")
            else:
                sizes.append(room // stride + 1)
        return sizes


def read_window(raw: RawNode, kernel: Sequence[Dim]) -> Window:
    """Read `strides`, `dilations`, `pads` and `auto_pad`. SAME is left unresolved."""
    rank = len(kernel)
    strides = raw.ints("strides", ()) or (1,) * rank
    dilations = raw.ints("dilations", ()) or (1,) * rank
    pads = raw.ints("pads", ())
    modes = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "")
    auto_pad = raw.choice("auto_pad", *modes, default="")
    if not pads or auto_pad not in ("NOTSET", ""):
        pads = (0,) * 2 * rank
    if not rank or {len(strides), len(dilations), len(pads) / 2} != {rank}:
        raise InvalidModelError(f"its attributes do not describe a {rank}-d window")
    fixed = [size for size in kernel if isinstance(size, int)]
    if min(*strides, *dilations, *fixed) < 1 or min(pads) < 0:
        raise InvalidModelError("its window's sizes must be positive")
    same = auto_pad if auto_pad.startswith("SAME") else ""
    return Window(tuple(kernel), strides, dilations, pads[:rank], pads[rank:], same)
