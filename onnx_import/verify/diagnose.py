"""Telling a fault of the translation from a change to the files, and saying where it is."""

from __future__ import annotations

import dataclasses
import difflib
import functools
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from onnx_import.codegen.translation import Translation
from onnx_import.convert import translate
from onnx_import.errors import OnnxImportError
from onnx_import.ir.core.origin import quoted
from onnx_import.ir.load import ModelFile
from onnx_import.options import Options
from onnx_import.output.folder import OutputPaths, write_output
from onnx_import.output.source import is_untouched, read_source
from onnx_import.output.torch_values import to_numpy
from onnx_import.output.weights import intact_checksum
from onnx_import.verify.cases import Case
from onnx_import.verify.compare import Tolerance, compare, is_identical
from onnx_import.verify.generated import Generated, GeneratedFault
from onnx_import.verify.locate import Search
from onnx_import.verify.oracle import Rejected, Runtime

_MOST_SHOWN = 5


class Diagnosis:
    """Holds the files against a fresh conversion, which is made only when needed."""

    def __init__(
        self,
        file: ModelFile,
        parts: Sequence[ModelFile],
        paths: OutputPaths,
        options: Options,
        scratch: Path,
    ) -> None:
        self._file, self._paths, self._options = file, paths, options
        self._parts, self._scratch = parts, scratch
        self.is_edited = not is_untouched(paths.source)
        self._checksum = intact_checksum(paths.weights)

    @functools.cached_property
    def _fresh(self) -> tuple[Translation, OutputPaths] | None:
        try:
            translation = translate(self._parts, self._options)
            return translation, write_output(translation, self._scratch, "fresh")
        except OnnxImportError:  # as for a model that needs a plugin
            return None

    @functools.cached_property
    def _fresh_model(self) -> Generated | None:
        if self._fresh is None:
            return None
        try:
            return Generated(
                self._fresh[1].source, self._options.class_name, self._file
            )
        except GeneratedFault:
            return None

    def changed_weights(self) -> list[str]:
        """A changed weight need not show on any given input, so look at the file."""
        if self._checksum is not None or self._fresh is None:
            return []
        try:
            with (
                safe_open(self._paths.weights, "pt") as ours,
                safe_open(self._fresh[1].weights, "pt") as fresh,
            ):
                keys = [
                    key
                    for key in sorted({*ours.keys()} & {*fresh.keys()})
                    if not is_identical(
                        to_numpy(ours.get_tensor(key)), to_numpy(fresh.get_tensor(key))
                    )
                ]
        except SafetensorError as error:
            return [f"{self._paths.weights} is damaged: {error}"]
        if not keys:
            return []
        shown = ", ".join(keys[:_MOST_SHOWN])
        if len(keys) > _MOST_SHOWN:
            shown += f" and {len(keys) - _MOST_SHOWN} more"
        return [f"{self._paths.weights} was changed after it was generated: {shown}."]

    def changed_outputs(
        self, model: Generated, case: Case, tolerance: Tolerance
    ) -> list[str]:
        """What an edit has changed. Two runs of torch differ less than two runtimes."""
        if not self.is_edited or self._fresh_model is None:
            return []
        try:
            fresh, actual = self._fresh_model(case.feed), model(case.feed)
            is_random = not is_identical(self._fresh_model(case.feed), fresh)
        except GeneratedFault:  # as for a stub that the user has since filled in
            return []
        tight = dataclasses.replace(tolerance, floor=0)

        def error(outputs: dict[str, Any], name: str) -> float:
            return compare(outputs[name], case.expected[name], tolerance).error

        return [
            name
            for name in ([] if is_random else fresh)
            if not compare(actual[name], fresh[name], tight).is_close
            and error(actual, name) > error(fresh, name) / 10  # else it is a repair
        ]

    def cause(self) -> list[str]:
        if self._fresh is None:
            return []
        translation, fresh_paths = self._fresh
        source = self._paths.source
        is_same_code = read_source(source).endswith(translation.source)
        if self.is_edited and not is_same_code:
            edits = self._edits(translation.source.split("\n"))
            return [f"{source} was edited after it was generated:", *edits]
        if self._checksum is None:
            return []
        if is_same_code and self._checksum == intact_checksum(fresh_paths.weights):
            return [
                "The files are as generated, so the translation or the oracle is at "
                "fault. Converting with --no-fuse --flat may avoid it."
            ]
        return [
            "The files were generated from another model, or by another version of "
            "onnx-import. Convert again."
        ]

    def _edits(self, fresh: Sequence[str]) -> list[str]:
        lines = read_source(self._paths.source).split("\n")
        shown = []
        for kind, start, end, new_start, new_end in _opcodes(fresh, lines):
            if kind == "equal":
                continue
            place = f"  {self._paths.source}:"
            shown += [
                f"{place}{new_start + 1}: - {t.strip()}" for t in fresh[start:end]
            ]
            shown += [
                f"{place}{number + 1}: + {lines[number].strip()}"
                for number in range(new_start, new_end)
                if not lines[number].startswith("#")
            ]
        return shown[: 2 * _MOST_SHOWN]

    def first_wrong_node(
        self,
        model: Generated,
        runtime: Runtime,
        case: Case,
        wrong: Collection[str],
        tolerance: Tolerance,
    ) -> list[str]:
        if self._fresh is None:
            return []
        translation = self._fresh[0]
        try:
            search = Search(self._file, runtime, case.feed, tolerance)
        except Rejected as error:
            return [f"{runtime.name} cannot show the values between nodes: {error}"]
        found = search.reproduced(model)
        computed = set(translation.places[self._file.part])
        if self._fresh_model and (lost := search.reproduced(self._fresh_model) - found):
            computed = lost
        departure = search.first_departure(wrong, found, computed)
        if departure is None:
            return []
        node, value = departure
        name = (
            f"{node.op_type} node {quoted(node.name)}"
            if node.name
            else f"{node.op_type} node"
        )
        heading = f"The first value that departs from {runtime.name}'s"
        return [f"{heading} is {value!r}, of the {name}.", *self._place(value)]

    def _place(self, value: str) -> list[str]:
        assert self._fresh is not None
        translation = self._fresh[0]
        place = translation.places[self._file.part].get(value)
        if place is None:
            return []
        lines = read_source(self._paths.source).split("\n")
        index = place.line - 1
        for _, start, end, new_start, new_end in _opcodes(
            translation.source.split("\n"), lines
        ):
            if start <= place.line - 1 < end:
                index = max(min(new_start + place.line - 1 - start, new_end - 1), 0)
        module = f" in {place.module}" if place.module else ""
        return [f"  {self._paths.source}:{index + 1}{module}: {lines[index].strip()}"]


def _opcodes(
    old: Sequence[str], new: Sequence[str]
) -> Sequence[tuple[str, int, int, int, int]]:
    return difflib.SequenceMatcher(None, old, new).get_opcodes()
