"""The operators of object detectors: pooling regions, and choosing among boxes."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class RegionPool(Node):
    x: Value
    boxes: Value
    size: tuple[int, ...]
    scale: float

    def infer(self) -> TensorType:
        x, boxes = self.x, self.boxes
        if x.rank not in (None, 4) or boxes.rank not in (None, 2):
            raise InvalidModelError(f"{boxes!r} are no regions of {x!r}")
        if len(self.size) != 2 or min(self.size) < 1:
            raise InvalidModelError(f"{self.size} is no height and width")
        return TensorType(x.dtype, (boxes.dim(0), x.dim(1), *self.size))


class MaxRoiPool(RegionPool):
    pass


class RoiAlign(RegionPool):
    images: Value  # of the batch, one for each box
    samples: int  # along each side of a bin; 0: about one for each pixel
    aligned: bool
    mode: str


@builder("MaxRoiPool")
def max_roi_pool(raw: RawNode) -> MaxRoiPool:
    size, scale = raw.ints("pooled_shape"), raw.float("spatial_scale")
    return MaxRoiPool(x=raw.input(0), boxes=raw.input(1), size=size, scale=scale)


@builder("RoiAlign")
def roi_align(raw: RawNode) -> RoiAlign:
    choices = ("half_pixel", "output_half_pixel")
    shift = raw.choice("coordinate_transformation_mode", *choices, default=choices[1])
    return RoiAlign(
        x=raw.input(0),
        boxes=raw.input(1),
        images=raw.input(2),
        size=(raw.int("output_height"), raw.int("output_width")),
        scale=raw.float("spatial_scale"),
        samples=max(raw.int("sampling_ratio"), 0),
        aligned=shift == "half_pixel",
        mode=raw.choice("mode", "avg", "max"),
    )


class NonMaxSuppression(Node):
    boxes: Value
    scores: Value
    limit: Value | None
    iou_threshold: Value | None
    score_threshold: Value | None
    centered: bool

    def infer(self) -> TensorType:
        return TensorType(DType.INT64, (None, 3))


@builder("NonMaxSuppression")
def non_max_suppression(raw: RawNode) -> NonMaxSuppression:
    return NonMaxSuppression(
        boxes=raw.input(0),
        scores=raw.input(1),
        limit=raw.optional(2),
        iou_threshold=raw.optional(3),
        score_threshold=raw.optional(4),
        centered=raw.flag("center_point_box"),
    )
