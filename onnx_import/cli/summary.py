"""The report of `onnx-import inspect`."""

from __future__ import annotations

import collections
import dataclasses
import math
import textwrap
from collections.abc import Iterable
from typing import Any

import onnx

from onnx_import.convert import translate
from onnx_import.errors import OnnxImportError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.text import graph_text
from onnx_import.ir.load import ModelFile, protos
from onnx_import.ir.reader.build import build_graph
from onnx_import.ir.reader.support import UnsupportedOperator, unsupported_operators
from onnx_import.options import Options

_INDEX_TYPES = (DType.INT64, DType.INT32, DType.BOOL, DType.STRING)


def summarise(file: ModelFile, options: Options, *, with_ir: bool) -> dict[str, Any]:
    """Plain data, ready for JSON. A model that cannot be converted still has one."""
    model = file.proto
    operators = collections.Counter(
        f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for node in protos.all_nodes(model)
    )
    summary: dict[str, Any] = {
        "file": file.name,
        "producer": f"{model.producer_name} {model.producer_version}".strip(),
        "opsets": {o.domain or "ai.onnx": o.version for o in model.opset_import},
        "inputs": [_value(value) for value in protos.fed_inputs(model)],
        "outputs": [_value(value) for value in model.graph.output],
        "parameters": sum(
            math.prod(tensor.dims)
            for tensor in protos.all_tensors(model)
            if tensor.dims and tensor.data_type not in _INDEX_TYPES
        ),
        "operators": dict(operators.most_common()),
        "unsupported": [dataclasses.asdict(op) for op in unsupported_operators(file)],
        "error": None,
        "module_tree": None,
    }
    try:
        if with_ir:
            summary["ir"] = None
            if not summary["unsupported"]:
                summary["ir"] = graph_text(build_graph(file))
        summary["module_tree"] = translate(file, options).module_tree
    except OnnxImportError as error:
        summary["error"] = str(error)
    return summary


def _value(value: onnx.ValueInfoProto) -> dict[str, Any]:
    kind, shape = protos.tensor_type(value.type), None
    if kind is not None and kind.HasField("shape"):
        shape = [protos.declared_size(dim) for dim in kind.shape.dim]
    return {"name": value.name, "type": _type(value.type), "shape": shape}


def _type(kind: onnx.TypeProto) -> str:
    match kind.WhichOneof("value"):
        case "tensor_type" if kind.tensor_type.elem_type:
            return str(DType(kind.tensor_type.elem_type))
        case "sequence_type":
            return f"sequence({_type(kind.sequence_type.elem_type)})"
        case "optional_type":
            return f"optional({_type(kind.optional_type.elem_type)})"
        case "map_type":
            key = DType(kind.map_type.key_type)
            return f"map({key}, {_type(kind.map_type.value_type)})"
    return "unknown"


def format_summary(summary: dict[str, Any]) -> str:
    operators = summary["operators"]
    counts = ", ".join(f"{name}:{count}" for name, count in operators.items())
    unsupported = [str(UnsupportedOperator(**op)) for op in summary["unsupported"]]
    refusal = "" if unsupported else summary["error"] or ""
    sections: dict[str, Iterable[str]] = {
        "Inputs": map(_value_line, summary["inputs"]),
        "Outputs": map(_value_line, summary["outputs"]),
        f"Operators ({sum(operators.values()):,} nodes)": textwrap.wrap(counts, 86),
        "Unsupported operators": unsupported,
        "Cannot be converted": refusal.splitlines(),
        "Modules": (summary["module_tree"] or "").splitlines(),
        "IR": (summary.get("ir") or "").splitlines(),
    }
    opsets = ", ".join(f"{name} {number}" for name, number in summary["opsets"].items())
    lines = [
        f"File: {summary['file']}",
        f"Producer: {summary['producer'] or 'unknown'}",
        f"Opsets: {opsets}",
        f"Parameters: {summary['parameters']:,}",
    ]
    for title, section in sections.items():
        if body := [f"  {line}" for line in section]:
            lines += ["", f"{title}:", *body]
    return "\n".join(lines)


def _value_line(value: dict[str, Any]) -> str:
    line = f"{value['name']}: {value['type']}"
    if value["shape"] is None:
        return line
    sizes = ("?" if size is None else str(size) for size in value["shape"])
    return f"{line} [{', '.join(sizes)}]"
