"""How closely a right translation can be expected to match.

Some models amplify rounding errors, quantized ones most of all. Where the plain
tolerance fails, the oracle itself shows how far rounding can move an output: it runs
again with the weights and the inputs disturbed in their last digits.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify.cases import Case
from onnx_import.verify.compare import Tolerance, compare
from onnx_import.verify.oracle import Runtime

_TRIALS = 3
_MARGIN = 3.0
# Operators that round activations to integers.
_QUANTIZING = re.compile(r"(Dynamic)?Quantize.*|QLinear.*|QGemm|QAttention")


@dataclass(frozen=True)
class Precision:
    tolerance: Tolerance
    disturbance: float  # relative

    @classmethod
    def of(cls, file: ModelFile) -> Precision:
        nodes = list(protos.all_nodes(file.proto))
        types = {tensor.data_type for tensor in protos.all_tensors(file.proto)}
        types |= {protos.int_attribute(n, "to") for n in nodes if n.op_type == "Cast"}
        for value in file.proto.graph.input:
            if (kind := protos.tensor_type(value.type)) is not None:
                types.add(kind.elem_type)
        if DType.BFLOAT16 in types:
            return cls(Tolerance(relative=4e-2, scaled=1e-2), 8e-3)
        if DType.FLOAT16 in types:
            return cls(Tolerance(relative=1e-2, scaled=2e-3), 1e-3)
        # A rounding that goes the other way is rare, so the trials must provoke some.
        is_quantized = any(_QUANTIZING.fullmatch(node.op_type) for node in nodes)
        return cls(Tolerance(), 1e-4 if is_quantized else 1e-6)

    def noise(
        self, file: ModelFile, runtime: Runtime, cases: Sequence[Case]
    ) -> list[dict[str, float]]:
        """For each case and output, the error that rounding alone can explain."""
        rng = np.random.default_rng(0)

        def disturb(value: Any) -> Any:
            if isinstance(value, list):
                return [disturb(item) for item in value]
            if isinstance(value, np.ndarray) and DType.of(value.dtype).is_trainable:
                return _disturbed(value, self.disturbance, rng)
            return value

        noise = [dict.fromkeys(case.expected, 0.0) for case in cases]
        for _ in range(_TRIALS):
            with runtime.open(file, disturb=disturb) as run:
                for case, largest in zip(cases, noise):
                    moved = run({name: disturb(v) for name, v in case.feed.items()})
                    for name, value in case.expected.items():
                        error = compare(moved[name], value, self.tolerance).error
                        largest[name] = max(largest[name], _MARGIN * error)
        return noise


def _disturbed(array: Array, amount: float, rng: np.random.Generator) -> Array:
    """Whole numbers stay, because masks, sizes and indices are exact in any runtime."""
    wide = array.astype(np.promote_types(array.dtype, np.float32))
    signs = 2 * rng.integers(0, 2, array.shape, dtype=np.int8) - 1
    with np.errstate(over="ignore", invalid="ignore"):
        moved = wide + wide * signs * amount
        return np.where(wide == np.rint(wide), wide, moved).astype(array.dtype)
