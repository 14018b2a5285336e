"""Resize, and Upsample before it. Sizes and scales round as float32 does."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import length, require_rank
from onnx_import.ir.core.sizes import Dim, Size, unknown
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

COORDINATES = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"),
    *("asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"),
)


class Target(NamedTuple):
    """What one axis becomes."""

    size: Dim | None  # None: a run-time size times a fractional scale
    scale: float | None = None  # None: the ratio of the two sizes


def _scaled(size: Dim, scale: float) -> Target:
    if not 0 < scale < math.inf:
        raise InvalidModelError(f"{scale} is no scale")
    if scale == int(scale):
        return Target(size * int(scale))
    if isinstance(size, Size):
        return Target(None, scale)
    new = int(np.float32(size) * np.float32(scale))
    return Target(new, None if new == size * scale else scale)


class Resize(Node):
    """Exactly one of `scales` and `sizes` is given."""

    x: Value
    scales: Value | None = None
    sizes: Value | None = None
    roi: Value | None = None
    axes: tuple[int, ...] | None = None
    mode: str
    coordinates: str = "asymmetric"
    rounding: str = "floor"  # of nearest; "legacy" is ceil where it shrinks, else floor
    policy: str = "stretch"
    cubic_a: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False
    extrapolation: float = 0.0

    @property
    def request(self) -> Value:
        return self.inputs[1]

    @property
    def rank(self) -> int | None:
        if self.x.rank is not None or self.axes is not None:
            return self.x.rank
        return length(self.request)

    def listed_axes(self) -> list[int] | None:
        if self.axes is not None:
            return [self.x.axis(axis) for axis in self.axes]
        return None if self.rank is None else list(range(self.rank))

    def targets(self) -> dict[int, Target] | None:
        """The axes that may change, unless that depends on a tensor's contents."""
        axes = self.listed_axes()
        if axes is None:
            return None
        require_rank(self.request, 1, 1)
        if length(self.request) not in (None, len(axes)):
            raise InvalidModelError(f"{self.request!r} does not fit {self.x!r}")
        old = [self.x.dim(axis) for axis in axes]
        if (targets := self._listed_targets(old)) is None:
            return None
        return {
            axis: target
            for axis, size, target in zip(axes, old, targets)
            if target != (size, None)
        }

    def _listed_targets(self, old: list[Dim]) -> list[Target] | None:
        if self.sizes is None:
            scales = self.request.array
            return None if scales is None else list(map(_scaled, old, scales.tolist()))
        if (new := self.sizes.dims) is None:
            return None
        if any(isinstance(size, int) and size < 0 for size in new):
            raise InvalidModelError(f"{new} is no shape")
        if self.policy == "stretch":
            return [Target(size) for size in new]
        if any(isinstance(size, Size) for size in old + new):
            return None
        lengths = np.array(old, np.float32)
        ratios = np.array(new, np.float32) / lengths
        scale = float(ratios.min() if self.policy == "not_larger" else ratios.max())
        rounded = [math.floor(size + 0.5) for size in (lengths * scale).tolist()]
        return [Target(size, None if scale == 1 else scale) for size in rounded]

    def fold(self) -> Value | None:
        return self.x if self.targets() == {} else None

    def infer(self) -> TensorType:
        x, rank, targets = self.x, self.rank, self.targets()
        if rank is None:
            return TensorType(x.dtype)
        shape: list[Dim | None] = [x.dim(axis) for axis in range(rank)]
        if targets is None:
            targets = dict.fromkeys(self.listed_axes() or (), Target(None))
        for axis, (size, _) in targets.items():
            shape[axis] = unknown() if size is None else size
        return tensor_type(x.dtype, shape)


def _unless_empty(value: Value | None) -> Value | None:
    """Before opset 13, an input was left out by passing an empty tensor."""
    return None if value is None or 0 in (value.shape or ()) else value


@builder("Resize", since=11)
def resize(raw: RawNode) -> Resize:
    """Limits: interpolated integers may differ from onnxruntime's by one. As in
    onnxruntime, `roi` does not crop an axis that keeps its size. An image that
    a scale shrinks to nothing may raise an error at run time.
    """
    roi, scales, sizes = (_unless_empty(raw.optional(index)) for index in (1, 2, 3))
    if scales is None and sizes is None:
        raise InvalidModelError("it needs either scales or sizes")
    coordinates = raw.choice("coordinate_transformation_mode", *COORDINATES)
    roundings = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    policies = ("stretch", "not_larger", "not_smaller")
    policy = raw.choice("keep_aspect_ratio_policy", *policies, default="stretch")
    return Resize(
        x=raw.input(0),
        scales=None if sizes else scales,
        sizes=sizes,
        roi=roi if coordinates == "tf_crop_and_resize" else None,
        axes=raw.ints("axes", ()) or None,
        mode=raw.choice("mode", "nearest", "linear", "cubic"),
        coordinates=coordinates,
        rounding=raw.choice("nearest_mode", *roundings),
        policy=policy if sizes else "stretch",
        cubic_a=raw.float("cubic_coeff_a"),
        antialias=raw.flag("antialias"),
        exclude_outside=raw.flag("exclude_outside"),
        extrapolation=raw.float("extrapolation_value"),
    )


@builder("Upsample")
@builder("Resize", until=10)
def upsample(raw: RawNode) -> Resize:
    if raw.version == 1:
        factors = [1, 1, raw.float("height_scale"), raw.float("width_scale")]
        scales = constant(factors, DType.FLOAT32)
    else:
        scales = raw.parameter("scales", 1, DType.FLOAT32) or raw.input(1)
    mode = raw.choice("mode", "nearest", "linear", "bilinear").removeprefix("bi")
    return Resize(x=raw.input(0), scales=scales, mode=mode, rounding="legacy")
