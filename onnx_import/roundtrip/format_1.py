"""The sources of a key in format 1, which has only the labels of its steps.

A guess counts once it gives the very bytes that the key held.
"""

from __future__ import annotations

import ast
import functools
import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from onnx_import.errors import WeightsError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.sources import Lineage, Reader, Source
from onnx_import.ir.core.transforms import Permute, Regroup, Runs, Step
from onnx_import.output.key_map import Json
from onnx_import.output.tensor_bytes import fingerprint


def recover_lineages(
    entry: Json,
    readers: Mapping[Source, Collection[Reader | None]],
    original: Callable[[Source], TensorData],
) -> list[Lineage]:
    """`readers` are those of each tensor that the newer output holds."""
    steps = [_step(label) for label in entry["transforms"]]
    if None in steps:
        return []
    shape = tuple(entry["shape"])
    found = []
    for source in readers:
        try:
            data = functools.reduce(
                TensorData.then, filter(None, steps), original(source)
            )
            if (str(data.dtype), data.size) != (entry["dtype"], math.prod(shape)):
                continue
            if fingerprint(data) == entry["fingerprint"]:
                found.append(source)
        except (ValueError, IndexError, WeightsError):
            continue  # the steps were made for another shape
    named = [source for source in found if source.name == entry["onnx_name"]] or found
    if len(named) != 1:
        return []
    all_steps = (*filter(None, steps), Regroup(shape))
    return [Lineage(named[0], all_steps, reader) for reader in readers[named[0]]]


def _step(label: str) -> Step | None:
    """None for the steps of quantized tensors, whose keys have kept their layouts."""
    if bounds := re.fullmatch(r"\[(\d+):(\d+)\]", label):
        return Runs(((int(bounds[1]), int(bounds[2])),))
    name, _, numbers = label.partition("(")
    kinds: dict[str, Any] = {
        "transpose": Permute,
        "reshape": Regroup,
        "flat_ranges": Runs,
    }
    return kinds[name](ast.literal_eval(f"({numbers}")) if name in kinds else None
