"""ONNX's standard backend interface, on top of the generated code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import defs, helper
from onnx.backend import base

from onnx_import.convert import load
from onnx_import.errors import OnnxImportError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.reader.registry import NEWEST_OPSETS
from onnx_import.output.torch_values import to_numpy, to_torch

__all__ = ["Backend", "BackendRep"]


class BackendRep(base.BackendRep):
    """A converted model that takes and gives numpy values."""

    def __init__(self, module: torch.nn.Module, graph: onnx.GraphProto) -> None:
        self.module = module
        stored = {tensor.name for tensor in graph.initializer}
        stored |= {tensor.values.name for tensor in graph.sparse_initializer}
        self._inputs = [info.name for info in graph.input if info.name not in stored]
        self._outputs = [(o.name, o.type.tensor_type.elem_type) for o in graph.output]

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` is a list in the graph's order, a dict by name, or a single array.

        The result can be indexed by position or by name.
        """
        if not isinstance(inputs, Mapping):
            values = [inputs] if isinstance(inputs, np.ndarray) else list(inputs)
            if len(values) != len(self._inputs):
                raise OnnxImportError(f"the model takes the inputs {self._inputs}")
            inputs = dict(zip(self._inputs, values))
        if inputs.keys() != set(self._inputs):
            raise OnnxImportError(f"the model takes the inputs {self._inputs}")
        with torch.no_grad():
            result = self.module(*(to_torch(inputs[name]) for name in self._inputs))
        results = to_numpy([result] if len(self._outputs) == 1 else result)
        outputs = base.namedtupledict("Outputs", [name for name, _ in self._outputs])
        return outputs(*map(_narrowed, results, (type for _, type in self._outputs)))


def _narrowed(value: Any, element_type: int) -> Any:
    """Sub-byte types leave a module unpacked; numpy has them as they are."""
    is_sub_byte = element_type and DType(element_type).bits < 8
    return value.astype(DType(element_type).numpy) if is_sub_byte else value


class Backend(base.Backend):
    """Runs models on the CPU, through the code that `generate` would write."""

    @classmethod
    def prepare(
        cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any
    ) -> BackendRep:
        """Convert the model. Further keywords are for other backends, and are ignored."""
        if not cls.supports_device(device):
            raise OnnxImportError(f"the backend runs on the CPU, not on {device!r}")
        return BackendRep(load(model), model.graph)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Sequence[Any],
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Run one node on arrays, at `opset_version` or else at the newest opset."""
        feed = dict(zip(filter(None, node.input), map(np.asarray, inputs)))
        declared = [
            helper.make_tensor_value_info(name, DType.of(array.dtype), array.shape)
            for name, array in feed.items()
        ]
        results = [helper.make_empty_tensor_value_info(n) for n in node.output if n]
        opsets = NEWEST_OPSETS | {"": min(NEWEST_OPSETS[""], defs.onnx_opset_version())}
        version = kwargs.get("opset_version", opsets.get(node.domain, 1))
        model = helper.make_model(
            helper.make_graph([node], node.op_type, declared, results),
            opset_imports=[helper.make_opsetid(node.domain, version)],
        )
        return cls.run_model(model, feed, device)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"
