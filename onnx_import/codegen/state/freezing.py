"""Decide which tensors train. Their keys are settled by now, and do not change."""

from __future__ import annotations

import difflib
import fnmatch
from collections.abc import Sequence

from onnx_import.codegen.python import helpers
from onnx_import.codegen.state import initial
from onnx_import.codegen.state.members import Member, Weight, make_buffer
from onnx_import.codegen.state.tree import Module
from onnx_import.errors import OptionError
from onnx_import.ir.analysis.roles import Roles
from onnx_import.ir.core.graph import Graph, Role
from onnx_import.ir.core.transforms import PairWeights
from onnx_import.options import Options

BY_OPTION = "--freeze names it"


def settle_training(root: Module, graph: Graph, options: Options) -> dict[str, str]:
    """Make buffers of the parameters that are fixed, and give the reason for each key."""
    roles, frozen = Roles(graph), {}
    freeze, train = (
        _Patterns("freeze", options.freeze),
        _Patterns("train", options.train),
    )
    for path, member in root.members():
        fixed = []
        for name, weight in member.weights.items():
            key = ".".join(filter(None, (*path, name)))
            if not weight.data.dtype.is_trainable or (
                weight.is_buffer and member.is_layer
            ):
                continue
            is_frozen = freeze.match(key, weight)
            if train.match(key, weight):
                if weight.is_buffer:
                    member.init = initial.fresh_parameter(weight.data, member.hint)
                    member.comment = ""
            elif not weight.is_buffer:
                if (
                    reason := BY_OPTION
                    if is_frozen
                    else _why_fixed(weight, member, roles)
                ):
                    frozen[key] = reason
                    fixed.append(name)
        if fixed and member.is_layer:
            names = () if fixed == member.parameters else fixed
            member.init = helpers.use("frozen")(member.init, *names)
        elif fixed:
            make_buffer(member)
    freeze.require_used()
    train.require_used()
    return frozen


def _why_fixed(weight: Weight, member: Member, roles: Roles) -> str:
    if any(
        isinstance(step, PairWeights) and step.has_gaps for step in weight.data.steps
    ):
        return "the file has no place for some of its elements"
    if weight.source is None:
        return ""
    if not weight.data.lineages and weight.source.role is Role.CONSTANT:
        return "it is computed from constants, and the file has no place for it"
    return roles.why_fixed(weight.source, in_layer=member.is_layer)


class _Patterns:
    """Shell patterns for a key, a module that holds it, or a name in the ONNX file."""

    def __init__(self, option: str, patterns: Sequence[str] | None) -> None:
        self._option, self._patterns = option, patterns or ()
        self._used: set[str] = set()
        self._keys: list[str] = []

    def match(self, key: str, weight: Weight) -> bool:
        names = [key, *(lineage.source.name for lineage in weight.data.lineages)]
        matching = [
            pattern
            for pattern in self._patterns
            if fnmatch.fnmatchcase(key, f"{pattern}.*")
            or any(
                name == pattern or fnmatch.fnmatchcase(name, pattern) for name in names
            )
        ]
        self._used.update(matching)
        self._keys.append(key)
        return bool(matching)

    def require_used(self) -> None:
        for pattern in self._patterns:
            if pattern not in self._used:
                close = difflib.get_close_matches(pattern, self._keys, n=1, cutoff=0)
                example = f" Keys look like {close[0]!r}." if close else ""
                raise OptionError(
                    f"{self._option} has the pattern {pattern!r}, which matches no float weight.{example}"
                )
