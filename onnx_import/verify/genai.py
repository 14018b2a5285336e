"""Where onnxruntime's CPU is no fair judge of a decoder from onnxruntime-genai."""

from __future__ import annotations

import onnx
from onnx import ModelProto, NodeProto, helper

from onnx_import.ir.load import protos

_GROW_TO_WINDOW = """
main (past, window) => (grown, capacity) {
    two = Constant<value_int = 2>()
    after_rows = Constant<value_ints = [0, 0, 0, 0, 0, 0, 1, 0]>()
    shape = Shape(past)
    given = Gather(shape, two)
    capacity = Max(given, window)
    missing = Sub(capacity, given)
    pads = Mul(after_rows, missing)
    grown = Pad(past, pads)
}"""
_ZERO_UNUSED_ROWS = """
main (written, last, window, capacity) => (present) {
    zero = Constant<value_int = 0>()
    one = Constant<value_int = 1>()
    nothing = Constant<value_float = 0.0>()
    by_batch = Constant<value_ints = [-1, 1, 1, 1]>()
    by_row = Constant<value_ints = [-1, 1]>()
    slack = Sub(capacity, window)
    stride = Add(slack, one)
    wide_last = Cast<to = 7>(last)
    length = Add(wide_last, one)
    excess = Sub(length, window)
    droppable = Max(excess, zero)
    strides = Div(droppable, stride)
    dropped = Mul(strides, stride)
    used = Sub(length, dropped)
    ends = Reshape(used, by_batch)
    numbers = Range(zero, capacity, one)
    rows = Reshape(numbers, by_row)
    is_used = Less(rows, ends)
    floats = Cast<to = 1>(written)
    cleared = Where(is_used, floats, nothing)
    present = CastLike(cleared, written)
}"""


def complete_sliding_caches(model: ModelProto) -> None:
    """onnxruntime takes no empty one, and leaves what was in memory in unused rows."""
    nodes = model.graph.node
    for index, node in reversed(list(enumerate(nodes))):
        if not protos.int_attribute(node, "sliding_window_cache"):
            continue
        window = protos.int_attribute(node, "local_window_size")
        before, after = [], []
        for side, (past, present) in enumerate(zip(node.input[3:5], node.output[1:])):
            prefix = f"onnx_import.sliding.{index}.{side}."
            outer = {"past": past, "present": present, "last": node.input[5]}
            before.append(
                helper.make_node("Constant", [], [f"{prefix}window"], value_int=window)
            )
            before += _instantiate(_GROW_TO_WINDOW, prefix, outer)
            node.input[3 + side] = f"{prefix}grown"
            if present:
                after += _instantiate(_ZERO_UNUSED_ROWS, prefix, outer)
                node.output[1 + side] = f"{prefix}written"
        for place, steps in [(index + 1, after), (index, before)]:
            for step in reversed(steps):
                nodes.insert(place, step)


def _instantiate(text: str, prefix: str, outer: dict[str, str]) -> list[NodeProto]:
    steps = list(onnx.parser.parse_graph(text).node)
    for step in steps:
        for names in (step.input, step.output):
            names[:] = [outer.get(name, prefix + name) for name in names]
    return steps


def forbid_rounding_of_inputs(model: ModelProto) -> None:
    """`accuracy_level` lets a kernel do so, which can send a token to another expert."""
    for node in protos.all_nodes(model):
        if node.op_type in ("MatMulNBits", "QMoE"):
            protos.keep_only(node.attribute, lambda a: a.name != "accuracy_level")


def has_experts_for_cuda(model: ModelProto) -> bool:
    """The CPU's kernel takes them as [experts, in, out] too, but misreads them."""
    constants = protos.constants(model)
    for node in protos.all_nodes(model):
        if node.op_type == "QMoE" and len(node.input) > 6:
            for codes, scale in (node.input[2:4], node.input[5:7]):
                if codes in constants and scale in constants:
                    if constants[codes].dims[1] != constants[scale].dims[1]:
                        return True
    return False
