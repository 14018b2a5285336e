"""The ATen functions that move elements, which the exporter writes for complex tensors."""

from __future__ import annotations

from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.nodes.exporters.aten import Call, function


@function("size")
def size(call: Call) -> Value:
    shape, axis = call.raw.op("Shape", call.tensor()), call.size("dim")
    return call.raw.op("Gather", shape, axis) if axis else shape


@function("reshape")
def reshape(call: Call) -> Value:
    return call.raw.op("Reshape", call.tensor(), call.sizes("shape"), allowzero=1)


@function("unsqueeze")
def unsqueeze(call: Call) -> Value:
    return call.raw.op("Unsqueeze", call.tensor(), constant([call.integer("dim")]))


@function("permute")
def permute(call: Call) -> Value:
    x, axes = call.tensor(), call.axes("dims") or ()
    order = [axis + len(axes) if axis < 0 else axis for axis in axes]
    return call.raw.op("Transpose", x, perm=order or None)


@function("transpose")
def transpose(call: Call) -> Value:
    """Limits: the input's rank is known."""
    x, first, second = call.ranked(), call.integer("dim0"), call.integer("dim1")
    order = list(range(x.rank or 0))
    order[x.axis(first)], order[x.axis(second)] = x.axis(second), x.axis(first)
    return call.raw.op("Transpose", x, perm=order)


@function("select")
def select(call: Call) -> Value:
    x, axis = call.tensor(), call.integer("dim")
    return call.raw.op("Gather", x, call.size("index"), axis=axis)


@function("slice")
def slice_(call: Call) -> Value:
    x, axis = call.tensor(), constant(call.integer("dim", 0))
    start = call.size("start") or constant(0)
    end, step = (
        call.size("end") or constant(2**63 - 1),
        call.size("step") or constant(1),
    )
    bounds = (start, end, axis, step)
    vectors = (call.raw.op("Reshape", bound, constant([1])) for bound in bounds)
    return call.raw.op("Slice", x, *vectors)


@function("cat", "stack")
def join(call: Call) -> Value:
    parts, axis = call.tensor(), call.integer("dim", 0)
    stacks = int(call.function == "stack")
    return call.raw.op("ConcatFromSequence", parts, axis=axis, new_axis=stacks)
