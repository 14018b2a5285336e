"""Fixing and freeing the sizes of inputs."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnx import GraphProto, ModelProto, TensorShapeProto

from onnx_import.errors import OptionError, UnsupportedError
from onnx_import.ir.edit.baked import check_nothing_baked
from onnx_import.ir.edit.batch import free_batch
from onnx_import.ir.edit.bodies import separate_calls
from onnx_import.ir.edit.kept_axes import follow_kept_axes
from onnx_import.ir.edit.names import require_known
from onnx_import.ir.edit.values import Values
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import all_graphs, real_inputs


class _Change(NamedTuple):
    """One fixed size that becomes another size or a name, wherever it occurs."""

    old: int
    new: int | str


_Axes = list[tuple[str, int]]  # input, axis


def fix_dimensions(graph: GraphProto, sizes: Mapping[str, int]) -> None:
    inputs = real_inputs(graph).values()
    dims = [dim for info in inputs for dim in info.type.tensor_type.shape.dim]
    require_known(sizes, {dim.dim_param for dim in dims} - {""}, "input dimension")
    for dim in dims:
        if dim.dim_param in sizes:
            dim.dim_value = sizes[dim.dim_param]
    for info in (*graph.output, *graph.value_info):
        for dim in info.type.tensor_type.shape.dim:
            if dim.dim_param in sizes:
                dim.dim_value = sizes[dim.dim_param]


def set_shapes(file: ModelFile, shapes: Mapping[str, Sequence[int | str]]) -> None:
    graph = file.proto.graph
    changes = _narrow(graph, shapes)
    _forget_sizes(file.proto)
    if not changes:
        return
    for info in graph.output:
        for dim in info.type.tensor_type.shape.dim:
            dim.Clear()
    separate_calls(file.proto)
    batches = [c for c, axes in changes.items() if c.old == 1 and _is_batch(axes)]
    others = {c: axes for c, axes in changes.items() if c not in batches}
    if others:
        _change_sizes(file, others)
    for change in batches:
        _change_batch(file, change, changes[change])


def _narrow(
    graph: GraphProto, shapes: Mapping[str, Sequence[int | str]]
) -> dict[_Change, _Axes]:
    """Set the sizes that were free. Returns the changes to fixed ones, which need proof."""
    inputs = real_inputs(graph)
    require_known(shapes, inputs, "input")
    changes: dict[_Change, _Axes] = {}
    for name, sizes in shapes.items():
        if not inputs[name].type.HasField("tensor_type"):
            raise OptionError(f"The input {name!r} is no tensor, so it has no shape.")
        tensor = inputs[name].type.tensor_type
        if not tensor.HasField("shape"):
            tensor.shape.CopyFrom(TensorShapeProto(dim=[{}] * len(sizes)))
        if len(tensor.shape.dim) != len(sizes):
            raise OptionError(
                f"The input {name!r} has {len(tensor.shape.dim)} dimensions, "
                f"but the shape {list(sizes)} has {len(sizes)}."
            )
        for axis, (dim, size) in enumerate(zip(tensor.shape.dim, sizes)):
            if not dim.HasField("dim_value"):
                _set(dim, size)
            elif dim.dim_value != size:
                changes.setdefault(_Change(dim.dim_value, size), []).append(
                    (name, axis)
                )
    return changes


def _is_batch(axes: _Axes) -> bool:
    return _one_axis_each(axes) and any(axis == 0 for _, axis in axes)


def _one_axis_each(axes: _Axes) -> bool:
    return len(dict(axes)) == len(axes)


def _change_sizes(file: ModelFile, changes: Mapping[_Change, _Axes]) -> None:
    with contextlib.suppress(UnsupportedError):
        return _change_as_it_is(file, changes)
    # It may still be a batch, of another size than one or on another axis.
    (change, axes), *more = changes.items()
    if not more and change.old and _one_axis_each(axes):
        with contextlib.suppress(UnsupportedError):
            return _change_batch(file, change, axes)
    follow_kept_axes(file)
    _change_as_it_is(file, changes)


def _change_as_it_is(file: ModelFile, changes: Mapping[_Change, _Axes]) -> None:
    """Changes no node. A refusal leaves the sizes as they were."""
    before = Values(file)
    for change, axes in changes.items():
        _set_axes(file, axes, change.new)
    try:
        check_nothing_baked(
            file, before, [a for axes in changes.values() for a in axes]
        )
    except UnsupportedError:
        for change, axes in changes.items():
            _set_axes(file, axes, change.old)
        raise


def _change_batch(file: ModelFile, change: _Change, axes: _Axes) -> None:
    is_certain = change.old == 1 and _is_batch(axes)
    output_axes = free_batch(file, dict(axes), change.old, freeze_shapes=is_certain)
    _set_axes(file, axes, change.new)
    for info in file.proto.graph.output:
        dims = info.type.tensor_type.shape.dim
        if (axis := output_axes.get(info.name, len(dims))) < len(dims):
            _set(dims[axis], change.new)


def _set_axes(file: ModelFile, axes: _Axes, size: int | str) -> None:
    inputs = real_inputs(file.proto.graph)
    for name, axis in axes:
        _set(inputs[name].type.tensor_type.shape.dim[axis], size)


def _set(dim: TensorShapeProto.Dimension, size: int | str) -> None:
    if isinstance(size, str):
        dim.dim_param = size
    else:
        dim.dim_value = size


def _forget_sizes(model: ModelProto) -> None:
    """Drop the sizes declared for inner values: onnxruntime would believe them."""
    for function in model.functions:
        del function.value_info[:]
    for each in all_graphs(model):
        interface = () if each is model.graph else (*each.input, *each.output)
        for info in (*each.value_info, *interface):
            for dim in info.type.tensor_type.shape.dim:
                dim.Clear()
