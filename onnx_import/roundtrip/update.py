"""`onnx-import update`: the original graph, with the weights of a tuned module."""

from __future__ import annotations

import dataclasses
import gc
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from onnx import ModelProto

from onnx_import.codegen.translation import StoredTensor
from onnx_import.convert import paths_of, prepare_parts, translate
from onnx_import.errors import WeightsError, listed, reporting_bugs
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.quantization import Rounded, Scaled
from onnx_import.ir.load import hub, protos
from onnx_import.ir.load.model_file import ModelFile, open_model
from onnx_import.ir.load.parts import ModelSources, parts_of
from onnx_import.output.folder import OutputPaths, find_output
from onnx_import.output.source import (
    has_checksum_of,
    read_source,
    recorded_options,
    with_header,
)
from onnx_import.output.tensor_bytes import is_equal
from onnx_import.output.weights import write_checkpoint
from onnx_import.roundtrip.checkpoint import (
    in_type,
    is_statistic,
    paths_among,
    read_checkpoint,
    require_fit,
    require_numbers,
)
from onnx_import.roundtrip.destination import replacing
from onnx_import.roundtrip.migrate import in_current_keys
from onnx_import.roundtrip.patch import Patch
from onnx_import.roundtrip.revision import Revision, Tuned
from onnx_import.roundtrip.writer import ModelWriter, side_file_of

# Operators whose scales for activations were chosen for the old weights.
_CALIBRATED = re.compile(r"QuantizeLinear|QLinear\w+|QGemm")
_MOST_LOST = 0.5  # of the tuning, before the report warns of rounding


@dataclasses.dataclass(frozen=True)
class UpdateReport:
    changed: tuple[str, ...]  # keys
    unchanged: tuple[str, ...]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        total = len(self.changed) + len(self.unchanged)
        summary = f"{len(self.changed)} of {total} tensors changed"
        summary += f": {listed(self.changed)}." if self.changed else "."
        return "\n".join([summary, *self.notes])


def update(
    model: ModelSources,
    out_dir: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    weights: Any = None,
    name: str | None = None,
    plugins: Sequence[str] = (),
) -> UpdateReport:
    """Write `model` to `output` with tuned weights, and say what changed.

    `out_dir` holds the files that were generated from `model`. `weights` is a safetensors
    or torch.save file, a state_dict or a module; by default, the weights in `out_dir`.
    For a model of several files, `output` is the folder for them.
    """
    return Update(model, Path(out_dir), weights, name, plugins).write(Path(output))


class Update:
    """Tuned weights that have been checked against a new translation of the model."""

    @reporting_bugs("update")
    def __init__(
        self,
        model: ModelSources,
        out_dir: Path,
        weights: Any,
        name: str | None,
        plugins: Sequence[str],
    ) -> None:
        paths = find_output(out_dir, name)
        self.options = dataclasses.replace(
            recorded_options(paths.source), plugins=plugins
        )
        weights = paths.weights if weights is None else weights
        tuned = read_checkpoint(weights)
        self._parts = {
            part: each if isinstance(each, ModelProto) else hub.resolve(each)
            for part, each in parts_of(model).items()
        }
        files = prepare_parts(list(self._parts.values()), self.options)
        self._inputs = [*paths_of(files), *paths, *paths_among(weights)]
        translation = translate(files, self.options)
        self._source = with_header(translation.source, self.options)
        if has_checksum_of(paths.source, self._source):
            self._source = read_source(paths.source)  # with the user's edits
        else:
            tuned = in_current_keys(tuned, paths.weights, translation.tensors)
        require_fit(tuned, {t.key: t.data.shape for t in translation.tensors})
        self._tensors = {t.key: _compared(t, tuned[t.key]) for t in translation.tensors}

    def targets(self, output: Path) -> list[Path]:
        """The new files. Several keep their names, in the folder `output`."""
        if len(self._parts) == 1:
            return [output]
        return [
            output / (f"{part}.onnx" if isinstance(model, ModelProto) else model.name)
            for part, model in self._parts.items()
        ]

    @reporting_bugs("update")
    def write(self, output: Path) -> UpdateReport:
        targets, notes = self.targets(output), []
        with replacing(
            [*targets, *map(side_file_of, targets)], self._inputs
        ) as staging:
            for part, target in zip(self._parts, targets):
                found = self._write_part(part, staging / target.name)
                notes += [f"{target.name}: {note}" if part else note for note in found]
        changed = tuple(key for key, t in self._tensors.items() if t.is_changed)
        unchanged = tuple(key for key, t in self._tensors.items() if not t.is_changed)
        return UpdateReport(changed, unchanged, tuple(notes if changed else ()))

    def _write_part(self, part: str, path: Path) -> list[str]:
        gc.collect()  # the graph has cycles, and holds the first copy of the model
        file = open_model(self._parts[part], part)
        writer = ModelWriter(file, path)
        patch = Patch(file, writer)
        revision = Revision(patch.original)
        revision.take({key: _within(part, t) for key, t in self._tensors.items()})
        patch.apply(revision)
        writer.finish()
        return list(_notes(file.proto, patch, revision))

    def write_module(self, written: Sequence[ModelFile], paths: OutputPaths) -> None:
        """The tuned module, with what the `written` files round as they have it."""
        tensors = {key: tensor.data for key, tensor in self._tensors.items()}
        for tensor in translate(written, self.options).tensors:
            if any(isinstance(step, Scaled | Rounded) for step in tensor.data.steps):
                if tensor.key in tensors:
                    tensors[tensor.key] = tensor.data
        paths.source.write_text(self._source, encoding="utf-8")
        write_checkpoint(tensors, paths.weights)


def _within(part: str, tensor: Tuned) -> Tuned:
    lineages = [each for each in tensor.lineages if each.source.part == part]
    return tensor._replace(lineages=lineages)


def _compared(original: StoredTensor, tuned: TensorData) -> Tuned:
    key, before = original.key, original.data
    if is_statistic(key):
        return Tuned(before, (), False)
    data = in_type(key, tuned, before.dtype)
    is_changed = not is_equal(data, before)
    if is_changed:
        require_numbers(key, data, before)
        if not before.lineages:
            raise WeightsError(
                f"{key} was changed, but the file has no such tensor: it was computed "
                "while converting. Restore its value, or ship the model with "
                "torch.onnx.export."
            )
    return Tuned(data, before.lineages, is_changed)


def _notes(model: ModelProto, patch: Patch, revision: Revision) -> Iterator[str]:
    if patch.parted:
        yield f"Weights that the file held once now differ, so it also has {listed(patch.parted)}."
    if change := sum(loss.change for loss in revision.losses.values()):
        lost = math.sqrt(
            sum(loss.rounding for loss in revision.losses.values()) / change
        )
        yield (
            f"{len(revision.losses)} tensors were quantized again. Their rounding error is "
            f"{lost:.0%} of what tuning changed."
        )
        if lost > _MOST_LOST:
            yield "Much of the tuning is finer than the integers, so evaluate the new file."
    if any(_CALIBRATED.fullmatch(node.op_type) for node in protos.all_nodes(model)):
        yield (
            "The ranges of the activations are still those of the old weights. If tuning "
            "has moved them far, the file needs a new calibration."
        )
