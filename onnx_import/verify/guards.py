"""Making the oracle reject sizes that are too small for the model.

onnxruntime carries on where a window is larger than its input, or where a crop leaves
nothing to reduce. Its results then say nothing about the model, and torch raises. A
guard is a Gather of the last element that a node needs, which fails if it is missing.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, helper, numpy_helper

from onnx_import.ir.load import protos

_POOLS = re.compile(r"(Max|(QLinear)?Average|Lp)Pool")
_NEEDING_ELEMENTS = re.compile(
    r"Reduce\w+|Arg(Max|Min)|Global\w+Pool|Conv\w*|Resize|Upsample|LSTM|GRU|RNN"
    r"|(Instance|Group)Normalization"
)
# After these, values and not sizes decide whether a tensor is empty.
_SELECTING = {"NonZero", "NonMaxSuppression", "Compress", "Unique"}


def add_guards(model: ModelProto) -> None:
    is_selecting = any(node.op_type in _SELECTING for node in protos.all_nodes(model))
    names = (f"onnx_import.guard.{number}" for number in itertools.count())
    for body in [*protos.all_graphs(model), *model.functions]:
        for index in reversed(range(len(body.node))):
            node, guards = body.node[index], []
            for axis, size in _least_sizes(node):
                guards += _guard(node.input[0], axis, size, names)
            if node.op_type == "STFT":
                guards += _guard(node.output[0], 1, 1, names)
            if _NEEDING_ELEMENTS.fullmatch(node.op_type) and not is_selecting:
                flat = next(names)
                guards.append(
                    helper.make_node("Flatten", node.input[:1], [flat], axis=0)
                )
                guards += _guard(flat, 1, 1, names)
            for guard in reversed(guards):
                body.node.insert(index + 1, guard)


def _guard(value: str, axis: int, size: int, names: Iterator[str]) -> list[NodeProto]:
    last, result = next(names), next(names)
    index = numpy_helper.from_array(np.array(size - 1, np.int64))
    return [
        helper.make_node("Constant", [], [last], value=index),
        helper.make_node("Gather", [value, last], [result], axis=axis),
    ]


def _least_sizes(node: onnx.NodeProto) -> Iterator[tuple[int, int]]:
    """For each axis of a pool's input, the size that gives one window."""
    if not _POOLS.fullmatch(node.op_type):
        return
    lists = {attribute.name: attribute.ints for attribute in node.attribute}
    kernel = lists.get("kernel_shape", [])
    rank = len(kernel)
    pads = lists.get("pads") or [0] * (2 * rank)
    strides = lists.get("strides") or [1] * rank
    dilations = lists.get("dilations") or [1] * rank
    is_padded_to_fit = any(a.s.startswith(b"SAME") for a in node.attribute)
    first_axis = 1 if protos.int_attribute(node, "channels_last") else 2
    for axis in range(rank):
        size = (kernel[axis] - 1) * dilations[axis] + 1 - pads[axis] - pads[rank + axis]
        if protos.int_attribute(node, "ceil_mode"):
            size -= strides[axis] - 1
        yield first_axis + axis, 1 if is_padded_to_fit else max(size, 1)
