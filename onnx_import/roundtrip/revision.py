"""The file's tensors as a tuned module has them, for each node that reads them."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from onnx_import.errors import WeightsError, listed
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.quantization import Scaled
from onnx_import.ir.core.sources import Lineage, Reader, Source
from onnx_import.ir.core.transforms import Array, NotInvertible, Step, Tabulate
from onnx_import.output.tensor_bytes import fingerprint
from onnx_import.roundtrip.requantize import Loss, refit, with_weight_scale


class Tuned(NamedTuple):
    """One key of a checkpoint."""

    data: TensorData
    lineages: Sequence[Lineage]
    is_changed: bool


class Revision:
    """All of it is lazy, apart from choosing new scales."""

    def __init__(self, original: Callable[[Source], TensorData]) -> None:
        self.original = functools.cache(original)
        self.claims: dict[Source, dict[Reader | None, TensorData]] = {}
        self.changed: dict[Source, list[str]] = {}  # with the keys that changed it
        self.losses: dict[str, Loss] = {}  # by the key of a weight that was quantized

    def take(self, tensors: Mapping[str, Tuned]) -> None:
        """Trace each key back to its sources."""
        traces = [
            (key, lineage, tensor)
            for key, tensor in tensors.items()
            for lineage in tensor.lineages
        ]
        # A bias is in steps of its weight's scale, so that must be settled first.
        traces.sort(key=lambda trace: bool(_weight_scale(trace[1])))
        for key, lineage, tensor in traces:
            scale = _weight_scale(lineage)
            if tensor.is_changed or (scale and self.has_changed(scale)):
                self._write(key, lineage, tensor.data)
            else:
                self._keep(lineage)
        self._require_agreement(traces)

    def has_changed(self, lineage: Lineage) -> bool:
        return any(each.source in self.changed for each in with_operands(lineage))

    def follow(self, lineage: Lineage) -> TensorData:
        """What the steps give now."""
        claims = self.claims.get(lineage.source, {})
        data = claims.get(lineage.reader) or self.original(lineage.source)
        return functools.reduce(TensorData.then, lineage.steps, data)

    def _keep(self, lineage: Lineage) -> None:
        for source, _, reader in with_operands(lineage):
            self.claims.setdefault(source, {}).setdefault(reader, self.original(source))

    def _write(self, key: str, lineage: Lineage, result: TensorData) -> None:
        self._keep(lineage)
        source, steps, reader = lineage
        operands = itertools.accumulate(
            steps, TensorData.then, initial=self.claims[source][reader]
        )
        for step, before in reversed(list(zip(steps, operands))):
            if isinstance(step, Scaled):
                step = self._rescaled(key, step, result, before)
            result = inverted(key, step, result, before)
        self.claims[source][reader] = result
        self.changed.setdefault(source, []).append(key)

    def _rescaled(
        self, key: str, step: Scaled, floats: TensorData, codes: TensorData
    ) -> Scaled:
        """The step with the scales that suit `floats`, which are written too."""
        if step.weight_scale and step.weight_scale.lineages:
            fitted = with_weight_scale(step, self.follow(step.weight_scale.lineages[0]))
        else:
            fitted, self.losses[key] = refit(step, floats.read(), codes)
        for old, new in (
            (step.scale, fitted.scale),
            (step.zero_point, fitted.zero_point),
        ):
            if (
                new is not old
                and isinstance(old, TensorData)
                and isinstance(new, TensorData)
            ):
                for lineage in old.lineages:
                    self._write(key, lineage, new)
        return fitted

    def _require_agreement(self, traces: Sequence[tuple[str, Lineage, Tuned]]) -> None:
        """Keys that one read of a tensor feeds must not contradict each other."""
        sharing = collections.defaultdict(list)
        for key, lineage, tensor in traces:
            is_exact = not any(
                isinstance(step, Scaled | Tabulate) for step in lineage.steps
            )
            if is_exact and lineage.source in self.changed:
                sharing[lineage.source, lineage.reader].append((key, lineage, tensor))
        for group in sharing.values():
            keys = list(dict.fromkeys(key for key, _, _ in group))
            if keys[1:] and any(
                fingerprint(self.follow(lineage)) != fingerprint(tensor.data)
                for _, lineage, tensor in group
            ):
                raise WeightsError(
                    f"{listed(keys)} are one tensor in the file, which one node reads, "
                    "but now differ. Give them equal values, or convert with --freeze."
                )


def with_operands(lineage: Lineage) -> Iterator[Lineage]:
    """The lineage, and those of the scales and zero points in its steps."""
    yield lineage
    for step in lineage.steps:
        for operand in vars(step).values():
            if isinstance(operand, TensorData):
                yield from operand.lineages


def _weight_scale(lineage: Lineage) -> Lineage | None:
    scales = (step.weight_scale for step in lineage.steps if isinstance(step, Scaled))
    return next(
        (scale.lineages[0] for scale in scales if scale and scale.lineages), None
    )


def inverted(
    key: str, step: Step, result: TensorData, before: TensorData
) -> TensorData:
    def read() -> Array:
        try:
            return step.invert(np.asarray(result.read()), before)
        except NotInvertible as error:
            raise WeightsError(
                f"{key} was changed, but cannot be written back: {error}. Restore its "
                "value, or ship the model with torch.onnx.export."
            ) from None

    return TensorData(before.dtype, before.shape, read)
