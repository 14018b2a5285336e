"""Pooling over windows, and over all spatial axes."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.shared.windows import Window, read_window
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Pool(Node):
    x: Value
    window: Window
    ceil_mode: bool = False

    def covering_window(self) -> Window:
        """The window with enough padding at the end for plain floor rounding."""
        window, after = self.window, []
        if window.same:
            return window
        for size, extent, stride, start, end in zip(
            window.input_sizes(self.x),
            window.extents,
            window.strides,
            window.before,
            window.after,
        ):
            assert isinstance(extent, int)
            room = size + start + end - extent
            reach = end
            if self.ceil_mode:  # but no window starts in the padding at the end
                reach = min(end + stride - 1, extent - 1)
                if isinstance(room, int):
                    reach = min(reach, end + -room % stride)
            elif isinstance(room, int) and -stride < room < 0:
                reach = end - room  # onnxruntime keeps one window that overhangs
            after.append(reach)
        return window.with_pads(window.before, after)

    def output_shape(self) -> list[Dim]:
        sizes = self.covering_window().output_sizes(self.x)
        return [self.x.dim(0), self.x.dim(1), *sizes]

    def infer(self) -> TensorType | list[TensorType]:
        return tensor_type(self.x.dtype, self.output_shape())


class MaxPool(Pool):
    with_indices: bool = False
    column_major: bool = False  # of the indices within one channel

    def infer(self) -> list[TensorType]:
        shape = self.output_shape()
        dtypes = [self.x.dtype] + [DType.INT64] * self.with_indices
        return [tensor_type(dtype, shape) for dtype in dtypes]


class AveragePool(Pool):
    count_include_pad: bool = False


class LpPool(Pool):
    p: float


class GlobalPool(Node):
    x: Value

    def infer(self) -> TensorType:
        shape = self.x.shape
        if shape is not None and len(shape) < 3:
            raise InvalidModelError(f"{self.x!r} has no spatial axis")
        return TensorType(self.x.dtype, shape and shape[:2] + (1,) * len(shape[2:]))


class GlobalAveragePool(GlobalPool):
    pass


class GlobalMaxPool(GlobalPool):
    pass


class GlobalLpPool(GlobalPool):
    p: float


def read_pool_window(raw: RawNode, x: Value) -> Window:
    return read_window(raw, raw.ints("kernel_shape")).fitted_to(x)


def _ceil_mode(raw: RawNode) -> bool:
    """SAME padding has a rounding of its own."""
    return raw.flag("ceil_mode") and not raw.string("auto_pad", "").startswith("SAME")


def _norm_order(raw: RawNode) -> float:
    p = raw.float("p")
    if p <= 0:
        raise InvalidModelError(f"p must be positive, not {p}")
    return int(p) if p.is_integer() else p


@builder("MaxPool")
def max_pool(raw: RawNode) -> MaxPool:
    """Limits: the Indices output needs at most three spatial axes. SAME padding counts
    dilation, as the specification says and onnxruntime does not.
    """
    x = raw.input(0)
    return MaxPool(
        x=x,
        window=read_pool_window(raw, x),
        ceil_mode=_ceil_mode(raw),
        with_indices=raw.has_output(1),
        column_major=raw.flag("storage_order"),
    )


@builder("AveragePool")
def average_pool(raw: RawNode) -> AveragePool:
    return read_average_pool(raw, raw.input(0))


def read_average_pool(raw: RawNode, x: Value) -> AveragePool:
    return AveragePool(
        x=x,
        window=read_pool_window(raw, x),
        ceil_mode=_ceil_mode(raw),
        count_include_pad=raw.flag("count_include_pad"),
    )


@builder("LpPool")
def lp_pool(raw: RawNode) -> LpPool:
    x = raw.input(0)
    window = read_pool_window(raw, x)
    return LpPool(x=x, window=window, ceil_mode=_ceil_mode(raw), p=_norm_order(raw))


@builder("GlobalAveragePool")
def global_average_pool(raw: RawNode) -> GlobalAveragePool:
    return GlobalAveragePool(x=raw.input(0))


@builder("GlobalMaxPool")
def global_max_pool(raw: RawNode) -> GlobalMaxPool:
    return GlobalMaxPool(x=raw.input(0))


@builder("GlobalLpPool")
def global_lp_pool(raw: RawNode) -> GlobalLpPool:
    return GlobalLpPool(x=raw.input(0), p=_norm_order(raw))
