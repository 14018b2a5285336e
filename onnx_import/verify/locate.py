"""Finding the first node whose value departs from the oracle's.

The generated code inlines and fuses, so its values have no ONNX names. Instead every
tensor that it computes is compared with the oracle's values of the same size. The node
to blame is the first whose value never appears, on a path to a wrong output.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch.overrides import TorchFunctionMode

from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import reads
from onnx_import.output.torch_values import to_numpy
from onnx_import.verify.compare import Tolerance, compare
from onnx_import.verify.generated import Generated, GeneratedFault
from onnx_import.verify.oracle import Feed, Runtime

_SAMPLES = 32


class Search:
    def __init__(
        self, file: ModelFile, runtime: Runtime, feed: Feed, tolerance: Tolerance
    ) -> None:
        self._feed, self._tolerance = feed, tolerance
        self._nodes = _data_nodes(file.proto.graph.node, feed)
        used = {name for node in self._nodes for name in reads(node)}
        used.update(value.name for value in file.proto.graph.output)
        names = [out for node in self._nodes for out in node.output if out in used]
        with runtime.open(file, expose=names) as run:
            values = run(feed)
        self._values = {
            name: values[name].reshape(-1)
            for name in names
            if isinstance(values[name], np.ndarray) and values[name].dtype != object
        }

    def reproduced(self, model: Generated) -> set[str]:
        """The names of the oracle's values that the model computes somewhere."""
        with _Watcher(self._values, self._tolerance) as watcher:
            for value in self._feed.values():
                if isinstance(value, np.ndarray) and value.dtype != object:
                    watcher.see(value.reshape(-1))
            try:
                model(self._feed)
            except GeneratedFault:
                pass  # what it computed before it failed still counts
        return watcher.found

    def first_departure(
        self, wrong: Collection[str], found: set[str], computed: Collection[str]
    ) -> tuple[onnx.NodeProto, str] | None:
        """`computed` are the values that right code would hold in a tensor."""
        missing = set(wrong)
        for node in reversed(self._nodes):
            if missing.intersection(node.output):
                missing |= reads(node) - found
        suspects = {*wrong, *(missing & self._values.keys()).intersection(computed)}
        return next(
            (
                (node, name)
                for node in self._nodes
                for name in node.output
                if name in suspects
            ),
            None,
        )


def _data_nodes(
    nodes: Sequence[onnx.NodeProto], inputs: Iterable[str]
) -> list[onnx.NodeProto]:
    """The nodes that depend on input values, and not only on their sizes."""
    data, found = set(inputs), []
    for node in nodes:
        if node.op_type not in ("Shape", "Size") and reads(node) & data:
            data.update(node.output)
            found.append(node)
    return found


class _Watcher(TorchFunctionMode):
    def __init__(self, values: Mapping[str, Array], tolerance: Tolerance) -> None:
        super().__init__()
        self.found: set[str] = set()
        self._tolerance = tolerance
        self._missing: dict[int, dict[str, tuple[Array, Array, float]]]
        self._missing = collections.defaultdict(dict)
        for name, value in values.items():
            sizes = np.nan_to_num(np.abs(value.astype(np.float32)), posinf=0)
            bound = float(sizes.max(initial=0)) * (
                tolerance.relative + tolerance.scaled
            )
            entry = (value, _sample(value), bound + tolerance.floor)
            self._missing[value.size][name] = entry

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        changed = args[0] if func is torch.Tensor.__setitem__ else result
        for tensor in changed if isinstance(changed, list | tuple) else [changed]:
            if isinstance(tensor, torch.Tensor) and self._missing[tensor.numel()]:
                self.see(to_numpy(tensor).reshape(-1))
        return result

    def see(self, actual: Array) -> None:
        missing, sample = self._missing[actual.size], _sample(actual)
        for name, (value, expected_sample, bound) in list(missing.items()):
            with np.errstate(invalid="ignore", over="ignore"):
                if (np.abs(sample - expected_sample) > bound).any():
                    continue
            if compare(actual, value, self._tolerance).is_close:
                self.found.add(name)
                del missing[name]


def _sample(flat: Array) -> Array:
    return flat[:: flat.size // _SAMPLES + 1].astype(np.float32)
