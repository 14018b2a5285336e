"""`onnx-import migrate`: a checkpoint for one output of a model, for another."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onnx_import.codegen.translation import StoredTensor
from onnx_import.errors import WeightsError, listed, reporting_bugs
from onnx_import.output.folder import find_output
from onnx_import.output.record import (
    Record,
    kept_records,
    read_kept_record,
    read_record,
    record_of,
)
from onnx_import.output.saved import read_saved
from onnx_import.output.source import recorded_options
from onnx_import.output.weights import write_checkpoint
from onnx_import.roundtrip.checkpoint import (
    Tensors,
    paths_among,
    read_checkpoint,
    require_fit,
    shapes_of,
)
from onnx_import.roundtrip.destination import replacing
from onnx_import.roundtrip.migration import Migration

_NO_RECORD = (
    "{} is no longer as it was generated, so nothing says what its keys mean. Convert the "
    "model into an empty folder with the release and the options that made it, and give that."
)


@reporting_bugs("migrate")
def migrate(
    old_dir: str | os.PathLike[str],
    new_dir: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    weights: Any,
    name: str | None = None,
) -> list[str]:
    """Write `weights`, which fit the module in `old_dir`, for the one in `new_dir`.

    `old_dir` may also be a record of keys that `convert` kept. Returns any warnings.
    """
    paths, output, tuned = (
        find_output(Path(new_dir), name),
        Path(output),
        read_checkpoint(weights),
    )
    if (new := read_record(paths.weights)) is None:
        raise WeightsError(_NO_RECORD.format(paths.weights))
    old = _record_for(tuned, Path(old_dir), name, new)
    migration = Migration(tuned, old, new, read_saved(paths.weights).tensors)
    options, notes = recorded_options(paths.source), []
    if migration.lost and (options.inputs or options.outputs):
        notes.append(
            f"The newer output is cut, and leaves out {listed(migration.lost)}."
        )
    else:
        _require_whole(migration)
    if migration.guessed:
        notes.append(
            f"{listed(migration.guessed)} were generated with equal contents, so they were "
            "paired by their order. Compare the two modules' results."
        )
    with replacing([output], [*paths, old.path, *paths_among(weights)]) as staging:
        write_checkpoint(migration.tensors, staging / output.name)
    return notes


def in_current_keys(
    tuned: Tensors, weights: Path, current: Sequence[StoredTensor]
) -> Tensors:
    """For files that another release may have generated, with keys of its own."""
    fresh = {tensor.key: tensor.data for tensor in current}
    old = read_record(weights)
    if old is None or old.shapes() != shapes_of(tuned):
        return tuned
    migration = Migration(tuned, old, record_of(current, weights), fresh)
    is_same = old.shapes() == shapes_of(fresh)
    if is_same and not migration.is_complete:
        return tuned  # the same network with other weights, such as an earlier update
    _require_whole(migration)
    return migration.tensors


def _require_whole(migration: Migration) -> None:
    if migration.lost:
        raise WeightsError(
            f"{listed(migration.lost)} changed, but the newer output has no place for that. "
            "Both must come from one ONNX file. If they do, --no-fuse may keep these tensors."
        )


def _record_for(tuned: Tensors, old: Path, name: str | None, new: Record) -> Record:
    """The record whose keys the checkpoint has."""
    if old.is_file():
        records = [read_kept_record(old)]
    else:
        weights = find_output(old, name).weights
        records = kept_records(weights)
        if not (records and weights.samefile(new.path)) and (
            own := read_record(weights)
        ):
            is_fitting = own.shapes() == shapes_of(tuned)
            records = [own] if is_fitting else [own, *records]
        if not records:
            raise WeightsError(_NO_RECORD.format(weights))
    fitting = [record for record in records if record.shapes() == shapes_of(tuned)]
    if not fitting:
        require_fit(tuned, records[0].shapes())
    if fitting[1:]:
        raise WeightsError(
            f"the weights fit {listed([str(record.path) for record in fitting])}. "
            "Give the one that they were trained with, in place of the folder."
        )
    return fitting[0]
