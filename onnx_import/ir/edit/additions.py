"""Adding the nodes that compute sizes for another node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from onnx_import.ir.edit.bodies import Body
from onnx_import.ir.load.protos import FreshNames


@dataclass
class Additions:
    """The new nodes go to the end of `body`, which `normalise` must then sort."""

    body: Body
    node: NodeProto
    fresh: FreshNames

    def add(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        """Add a node in the same scope; returns its output."""
        output = self.fresh.like(f"{self.node.output[0]}_{op_type}")
        name = self.node.name and self.fresh.like(f"{self.node.name}_{op_type}")
        node = helper.make_node(op_type, inputs, [output], name, **attributes)
        node.metadata_props.extend(self.node.metadata_props)
        self.body.node.append(node)
        return output

    def constant(self, numbers: int | Sequence[int], dtype: Any = np.int64) -> str:
        return self.add(
            "Constant", value=numpy_helper.from_array(np.array(numbers, dtype))
        )

    def vector(self, entries: Sequence[int | str]) -> str:
        """Sizes from numbers and one-element tensors."""
        numbers = [entry for entry in entries if isinstance(entry, int)]
        if len(numbers) == len(entries):
            return self.constant(numbers)
        parts = [self.constant([e]) if isinstance(e, int) else e for e in entries]
        return self.add("Concat", *parts, axis=0)

    def entry(self, vector: str, index: int) -> str:
        return self.add("Gather", vector, self.constant([index]), axis=0)

    def size_of(self, name: str, axis: int) -> str:
        """The size that a value has at run time."""
        return self.entry(self.add("Shape", name), axis)
