"""Carry a checkpoint from one output's keys to another's, through the file's own tensors."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Iterable

import numpy as np

from onnx_import.errors import WeightsError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.quantization import Scaled
from onnx_import.ir.core.sources import Lineage, Reader, Source
from onnx_import.ir.core.transforms import Array, Permute, Regroup, Tabulate
from onnx_import.output.key_map import Json, read_lineage
from onnx_import.output.record import Record
from onnx_import.output.tensor_bytes import fingerprint
from onnx_import.roundtrip.checkpoint import Tensors, in_type, is_statistic
from onnx_import.roundtrip.format_1 import recover_lineages
from onnx_import.roundtrip.pairing import Pairing
from onnx_import.roundtrip.revision import Revision, Tuned, inverted, with_operands


class Migration:
    """The ONNX file is not at hand, so its tensors are rebuilt from the newer output."""

    def __init__(
        self, tuned: Tensors, old: Record, new: Record, fresh: Tensors
    ) -> None:
        """`tuned` has the keys of `old`, and `fresh` is what `new` was generated with."""
        self._new = new
        self._tuned = {
            key: in_type(key, tuned[key], DType[entry["dtype"].upper()])
            for key, entry in old.entries.items()
        }
        self._changed = {
            key
            for key, data in self._tuned.items()
            if fingerprint(data) != old.entries[key]["fingerprint"]
        }
        self._originals = Revision(_unknown)
        self._revision = Revision(self._original)
        self._wanted = {
            key: self._lineages(entry, self._current)
            for key, entry in new.entries.items()
        }
        self._originals.take(
            {
                key: Tuned(fresh[key], _exact(lineages), True)
                for key, lineages in self._wanted.items()
            }
        )
        self._had = {
            key: self._lineages(entry, self._original_of)
            for key, entry in old.entries.items()
        }

        self.tensors = dict(fresh)
        self.lost: list[str] = []  # changed keys that the newer output has no place for
        self.guessed: list[str] = []  # changed keys that only their order placed
        self._origins: dict[
            str, str
        ] = {}  # for each new key that is a copy, the old one
        self._placed: set[str] = set()  # the old keys that were copied
        self._copy_same_steps()
        self._copy_same_contents(old)
        self._rebuild_the_rest(old)

    @property
    def is_complete(self) -> bool:
        """Whether each key has a like one on the other side."""
        return len(self._placed) == len(self._tuned) and len(self._origins) == len(
            self.tensors
        )

    def _copy_same_steps(self) -> None:
        """Keys that differ at most in their layout need nothing but the old tensor."""
        holders = collections.defaultdict(list)
        for key, lineages in self._had.items():
            for lineage in lineages:
                holders[lineage.source, lineage.reader, _core(lineage)].append(
                    (key, lineage)
                )
        for new_key, lineages in self._wanted.items():
            for lineage in lineages:
                found = holders.get(
                    (lineage.source, lineage.reader, _core(lineage)), []
                )
                if len(found) == 1:
                    key, had = found[0]
                    self._copy(key, new_key, _laid_out(self._tuned[key], had, lineage))

    def _copy_same_contents(self, old: Record) -> None:
        pairing = Pairing(
            {
                key: entry
                for key, entry in old.entries.items()
                if key not in self._placed and not self._is_traced(key)
            },
            {
                key: entry
                for key, entry in self._new.entries.items()
                if key not in self._origins
            },
        )
        for key, partners in pairing.partners.items():
            for new_key in partners:
                self._copy(key, new_key, self._tuned[key])
        self.guessed = [
            key
            for key in pairing.by_order
            if key in self._changed and not is_statistic(key)
        ]

    def _is_traced(self, key: str) -> bool:
        return bool(self._had[key]) and not any(
            isinstance(step, Tabulate) for step in self._had[key][0].steps
        )

    def _copy(self, key: str, new_key: str, data: TensorData) -> None:
        earlier = self._origins.setdefault(new_key, key)
        self._placed.add(key)
        if earlier != key and self._changed.intersection((earlier, key)):
            if fingerprint(data) != fingerprint(self.tensors[new_key]):
                raise WeightsError(
                    f"{earlier} and {key} differ, but the newer output has only {new_key} "
                    "for both. Give them equal values."
                )
        if key in self._changed:
            self.tensors[new_key] = data

    def _rebuild_the_rest(self, old: Record) -> None:
        waiting = {
            key: lineages
            for key, lineages in self._wanted.items()
            if key not in self._origins
        }
        needed: dict[Source, dict[Reader | None, None]] = collections.defaultdict(dict)
        for lineage in itertools.chain(*waiting.values()):
            for source, _, reader in with_operands(lineage):
                needed[source][reader] = None
        traces = {}
        for key, entry in old.entries.items():
            is_changed, lineages = key in self._changed, self._had[key]
            if is_changed and key not in self._placed and "sources" not in entry:
                lineages = recover_lineages(entry, needed, self._original)
            lineages = [lineage for lineage in lineages if lineage.source in needed]
            if (
                is_changed
                and not lineages
                and key not in self._placed
                and not is_statistic(key)
            ):
                self.lost.append(key)
            traces[key] = Tuned(self._tuned[key], lineages, is_changed)
        # What the newer output holds only as floats, the older may hold exactly.
        self._originals.take(
            {
                key: Tuned(
                    trace.data,
                    [
                        each
                        for each in _exact(trace.lineages)
                        if each.source not in self._originals.changed
                    ],
                    True,
                )
                for key, trace in traces.items()
            }
        )
        self._revision.take(traces)
        for key, lineages in waiting.items():
            if changed := list(filter(self._revision.has_changed, lineages)):
                self.tensors[key] = self._revision.follow(changed[0])

    # Contents. A step's operands are read late, once all has been written.

    @staticmethod
    def _lineages(
        entry: Json, follow: Callable[[Lineage], TensorData]
    ) -> list[Lineage]:
        return [read_lineage(source, follow) for source in entry.get("sources", ())]

    def _original(self, source: Source) -> TensorData:
        def read() -> Array:
            if source not in self._originals.changed:
                raise WeightsError(
                    f"neither output holds {source.name!r}, which the newer one is made "
                    "with. Write the weights into the ONNX file with `onnx-import update`, "
                    "and convert that."
                )
            return next(iter(self._originals.claims[source].values())).read()

        return TensorData(source.dtype, source.shape, read)

    def _original_of(self, lineage: Lineage) -> TensorData:
        return _late(lineage, Revision(self._original))

    def _current(self, lineage: Lineage) -> TensorData:
        return _late(lineage, self._revision)


def _late(lineage: Lineage, revision: Revision) -> TensorData:
    typed = functools.reduce(TensorData.then, lineage.steps, _unknown(lineage.source))
    return TensorData(
        typed.dtype, typed.shape, lambda: revision.follow(lineage).read(), (lineage,)
    )


def _unknown(source: Source) -> TensorData:
    return TensorData(
        source.dtype, source.shape, lambda: np.zeros(source.shape, source.dtype.numpy)
    )


def _exact(lineages: Iterable[Lineage]) -> list[Lineage]:
    return [
        lineage
        for lineage in lineages
        if not any(isinstance(step, Scaled | Tabulate) for step in lineage.steps)
    ]


def _layout(lineage: Lineage) -> int:
    """Where the last steps begin, which only move elements."""
    count = len(lineage.steps)
    while count and isinstance(lineage.steps[count - 1], Permute | Regroup):
        count -= 1
    return count


def _core(lineage: Lineage) -> tuple[str, ...]:
    return tuple(map(str, lineage.steps[: _layout(lineage)]))


def _laid_out(data: TensorData, had: Lineage, wanted: Lineage) -> TensorData:
    start = _layout(had)
    if had.steps[start:] == wanted.steps[start:]:
        return data
    operands = list(
        itertools.accumulate(had.steps, TensorData.then, initial=_unknown(had.source))
    )
    for step, before in reversed(list(zip(had.steps, operands))[start:]):
        data = inverted("", step, data, before)
    return functools.reduce(TensorData.then, wanted.steps[start:], data)
