"""Pair the keys of two outputs by what they held when they were generated.

This serves where a record has no sources to go by: in format 1, whose `onnx_name` is often
wrong or empty, and for tensors that the converter computed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import TypeAlias

from onnx_import.output.key_map import Json

Entries: TypeAlias = Mapping[str, Json]


class Pairing:
    def __init__(self, old: Entries, new: Entries) -> None:
        self.partners: dict[str, list[str]] = {}  # the new keys for each old one
        self.by_order: set[str] = set()  # old keys that nothing else told apart
        self._old, self._new = old, new
        groups = _grouped(
            old,
            new,
            lambda entry: (entry["dtype"], tuple(entry["shape"]), entry["fingerprint"]),
        )
        for olds, news in groups:
            if len(olds) == len(news) == 1:
                self.partners[olds[0]] = news
        unsure = [group for group in groups if group[0][0] not in self.partners]
        # A layer's other tensors show where it went.
        self._layers = {
            _layer(key): _layer(partners[0])
            for key, partners in self.partners.items()
            if len(partners) == 1 and _layer(key)
        }
        for old_keys, new_keys in unsure:
            self._pair_equals(old_keys, new_keys)

    def _pair_equals(self, old: list[str], new: list[str]) -> None:
        """Keys that all held the same, such as biases of zeros."""
        free = {key: self._new[key] for key in new}
        for key in old:
            layer = self._layers.get(_layer(key))
            sibling = f"{layer}.{key.rpartition('.')[2]}" if layer else ""
            for partner in (sibling, self._old[key]["onnx_name"]):
                if key not in self.partners and partner in free:
                    del free[partner]
                    self.partners[key] = [partner]
        left = {key: self._old[key] for key in old if key not in self.partners}
        named = _grouped(left, free, lambda entry: entry["onnx_name"])
        is_balanced = sum(len(a) for a, b in named if len(a) == len(b)) == len(left)
        if len(left) == len(free) and not is_balanced:
            named = [(list(left), list(free))]
        for olds, news in named:
            self._pair_in_order(olds, news)

    def _pair_in_order(self, old: list[str], new: list[str]) -> None:
        if set(old) == set(new):
            self.partners |= {key: [key] for key in old}
        elif len(old) == len(new):
            self.partners |= {key: [partner] for key, partner in zip(old, new)}
            self.by_order.update(old if old[1:] else ())
        elif 1 in (len(old), len(new)) and self._old[old[0]]["onnx_name"]:
            self.partners |= dict.fromkeys(old, new)  # one tensor, shared on one side


def _layer(key: str) -> str:
    return key.rpartition(".")[0]


def _grouped(
    old: Entries, new: Entries, feature: Callable[[Json], Hashable]
) -> list[tuple[list[str], list[str]]]:
    """The keys on both sides that share each feature, if both have some."""
    groups: dict[Hashable, tuple[list[str], list[str]]] = {}
    for side, entries in enumerate((old, new)):
        for key, entry in entries.items():
            groups.setdefault(feature(entry), ([], []))[side].append(key)
    return [group for group in groups.values() if all(group)]
