"""Tell the decoders whose speed is that of reading their weights."""

from __future__ import annotations

from onnx_import.ir.analysis.interface import Interface
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import MainGraph
from onnx_import.ir.nodes.matmul import Linear

# While its weights fit in the CPU's cache, nn.Linear is the faster layer.
MIN_LARGE_WEIGHTS = 2**24


def is_large_decoder(graph: MainGraph, interface: Interface) -> bool:
    """Whether each token passes through that many float32 weights."""
    if not (interface.tokens and interface.states):
        return False
    weights = (n.weight.data for n in graph.walk() if isinstance(n, Linear))
    sizes = (data.size for data in weights if data and data.dtype is DType.FLOAT32)
    return sum(sizes) >= MIN_LARGE_WEIGHTS
