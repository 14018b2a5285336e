"""ONNX's element types."""

from __future__ import annotations

import enum
import functools
import re
from typing import Any

import numpy as np
from onnx import helper


class DType(enum.IntEnum):
    """An element type, numbered as in ONNX's TensorProto."""

    FLOAT32 = 1
    UINT8 = 2
    INT8 = 3
    UINT16 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    STRING = 8
    BOOL = 9
    FLOAT16 = 10
    FLOAT64 = 11
    UINT32 = 12
    UINT64 = 13
    COMPLEX64 = 14
    COMPLEX128 = 15
    BFLOAT16 = 16
    FLOAT8E4M3FN = 17
    FLOAT8E4M3FNUZ = 18
    FLOAT8E5M2 = 19
    FLOAT8E5M2FNUZ = 20
    UINT4 = 21
    INT4 = 22
    FLOAT4E2M1 = 23
    FLOAT8E8M0 = 24
    UINT2 = 25
    INT2 = 26
    FLOAT6E2M3 = 27
    FLOAT6E3M2 = 28

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def of(cls, dtype: np.dtype[Any]) -> DType:
        if dtype.kind in "OUS":
            return cls.STRING
        return cls(helper.np_dtype_to_tensor_dtype(dtype))

    @functools.cached_property
    def numpy(self) -> np.dtype[Any]:
        """One array element per value; ml_dtypes supplies the narrow types."""
        return helper.tensor_dtype_to_np_dtype(self)

    @functools.cached_property
    def bits(self) -> int:
        width = re.search(r"\d+", self.name)
        return int(width.group()) if width else 8

    @functools.cached_property
    def is_float(self) -> bool:
        return "FLOAT" in self.name

    @functools.cached_property
    def is_integer(self) -> bool:
        return "INT" in self.name

    @functools.cached_property
    def is_unsigned(self) -> bool:
        return self.name.startswith("UINT")

    @functools.cached_property
    def is_trainable(self) -> bool:
        """A float type wide enough for arithmetic and gradients."""
        return self.is_float and self.bits >= 16
