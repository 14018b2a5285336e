"""A copy of the model with the same meaning, in a form that an oracle runs rightly."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, TensorProto, numpy_helper
from onnx.external_data_helper import set_external_data

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify.genai import complete_sliding_caches, forbid_rounding_of_inputs

# Smaller float tensors are settings, such as scales and exponents, more than weights.
_LEAST_WEIGHT_SIZE = 8
_INLINE_BYTES = 1024  # shape inference does not read external data

# Operator -> the positions of each weight, its zero point and the activation's.
_INTEGER_PRODUCTS: dict[str, list[tuple[int, int, int | None]]] = {
    "MatMulInteger": [(1, 3, 2)],
    "ConvInteger": [(1, 3, 2)],
    "QLinearMatMul": [(3, 5, 2)],
    "QLinearConv": [(3, 5, 2)],
    "QGemm": [(3, 5, 2)],
    "QAttention": [(1, 7, 6)],
    "MatMulIntegerToFloat": [(1, 5, 4)],
    "DynamicQuantizeMatMul": [(1, 3, None)],
    "DynamicQuantizeLSTM": [(1, 9, None), (2, 11, None)],
}


def write_runnable(
    file: ModelFile,
    folder: Path,
    *,
    expose: Sequence[str] = (),
    disturb: Callable[[Array], Array] | None = None,
    edit: Callable[[ModelProto], None] | None = None,
) -> Path:
    """Save the copy in `folder`, with `expose` as further outputs.

    External data is read through the loader, whose path rules differ from the oracles'.
    `disturb` is applied to every float weight, and `edit` may add nodes to the copy.
    """
    model = ModelProto()
    model.CopyFrom(file.proto)
    outputs = {value.name for value in model.graph.output}
    for name in expose:
        if name not in outputs:
            model.graph.output.add(name=name)
    _use_oldest_versions(model)
    _make_weights_unsigned(model, file)
    forbid_rounding_of_inputs(model)
    if edit:
        edit(model)
    complete_sliding_caches(model)  # after `edit`, which finds nodes by their places
    _store_tensors(model, file, folder / "model.data", disturb)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def _use_oldest_versions(model: ModelProto) -> None:
    """onnxruntime refuses a new opset even where no operator in use has changed."""
    imports = [*model.opset_import]
    imports += [
        entry for function in model.functions for entry in function.opset_import
    ]
    standard = [entry for entry in imports if entry.domain in ("", "ai.onnx")]
    used = {n.op_type for n in protos.all_nodes(model) if n.domain in ("", "ai.onnx")}
    if len({entry.version for entry in standard}) == 1:
        declared = standard[0].version
        with contextlib.suppress(onnx.defs.SchemaError):
            since = [onnx.defs.get_schema(op, declared).since_version for op in used]
            # Up to opset 21 every supported onnxruntime takes the file as it is.
            for entry in standard:
                entry.version = max([min(declared, 21), *since])
    needed = onnx.helper.find_min_ir_version_for(imports, ignore_unknown=True)
    model.ir_version = min(model.ir_version, max(needed, 10))


def rewrite_notes(model: ModelProto) -> list[str]:
    """Where onnxruntime may give other values for the file than for the copy."""
    if not any(_mixed_products(model)):
        return []
    return [
        "the oracle ran a copy of the model that was rewritten for this CPU, with int8 "
        "weights stored as uint8. The meaning is the same, but on x86 without VNNI "
        "onnxruntime saturates on the original file and gives other values."
    ]


def _mixed_products(model: ModelProto) -> Iterator[tuple[NodeProto, int, int]]:
    """Each uint8 by int8 product, with the positions of its weight and zero point."""
    constants = protos.constants(model)
    unsigned = {n for n, t in constants.items() if t.data_type == TensorProto.UINT8}
    for value in model.graph.input:
        if value.type.tensor_type.elem_type == TensorProto.UINT8:
            unsigned.add(value.name)
    nodes = list(protos.nested_nodes(model.graph.node))
    for node in nodes:
        if node.op_type == "DynamicQuantizeLinear":
            unsigned.update(node.output)
    for node in nodes:
        for weight, zero, activation_zero in _INTEGER_PRODUCTS.get(node.op_type, ()):
            names = _padded_inputs(node, zero)
            stored = constants.get(names[weight])
            if stored is None or stored.data_type != TensorProto.INT8:
                continue
            if names[zero] and names[zero] not in constants:
                continue
            if activation_zero is None or {names[0], names[activation_zero]} & unsigned:
                yield node, weight, zero


def _padded_inputs(node: NodeProto, last: int) -> list[str]:
    return [*node.input, *[""] * (last + 1 - len(node.input))]


def _make_weights_unsigned(model: ModelProto, file: ModelFile) -> None:
    """On x86 without VNNI, onnxruntime's uint8 by int8 products saturate at 16 bits.

    Adding 128 to a weight and to its zero point selects the exact uint8 kernel.
    """
    constants = protos.constants(model)

    def shifted(name: str) -> str:
        values = file.tensor(constants[name]).read() if name else np.array(0, np.int8)
        new_name = f"onnx_import.unsigned.{len(model.graph.initializer)}"
        array = np.asarray(values.astype(np.int16) + 128, np.uint8)
        model.graph.initializer.append(numpy_helper.from_array(array, new_name))
        model.ir_version = max(model.ir_version, 4)  # initializers need not be inputs
        return new_name

    for node, weight, zero in _mixed_products(model):
        names = _padded_inputs(node, zero)
        names[weight], names[zero] = shifted(names[weight]), shifted(names[zero])
        node.input[:] = names


def _store_tensors(
    model: ModelProto,
    file: ModelFile,
    data_path: Path,
    disturb: Callable[[Array], Array] | None,
) -> None:
    with data_path.open("wb") as data:
        for tensor in protos.all_tensors(model):
            is_external = tensor.data_location == TensorProto.EXTERNAL
            is_weight = (
                DType(tensor.data_type).is_trainable
                and np.prod(tensor.dims) >= _LEAST_WEIGHT_SIZE
            )
            if not is_external and not (disturb and is_weight):
                continue
            array = file.tensor(tensor).read()
            if disturb and is_weight:
                array = disturb(array)
            # Built apart, because a message keeps the memory of all it ever held.
            stored = numpy_helper.from_array(array, tensor.name)
            raw = stored.raw_data
            if is_external and len(raw) > _INLINE_BYTES:
                data.write(bytes(-data.tell() % 64))
                set_external_data(stored, data_path.name, data.tell(), len(raw))
                data.write(raw)
                stored.ClearField("raw_data")
            tensor.CopyFrom(stored)
