"""What a weights file held when it was generated, which is all that `migrate` needs of it.

Before output with other keys replaces it, its record is kept in a file of its own.
"""

from __future__ import annotations

import dataclasses
import glob
import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from onnx_import.codegen.translation import StoredTensor
from onnx_import.errors import WeightsError
from onnx_import.ir.core.data import TensorData
from onnx_import.output.key_map import Json, describe
from onnx_import.output.saved import Saved, read_saved
from onnx_import.output.tensor_bytes import fingerprint
from onnx_import.output.weights import FORMAT_VERSION, intact_checksum


@dataclasses.dataclass(frozen=True)
class Record:
    path: Path  # of the weights, or of the kept record
    entries: dict[str, Json]  # by key: its metadata, with dtype, shape and fingerprint

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {key: tuple(entry["shape"]) for key, entry in self.entries.items()}


def _origins(saved: Saved, path: Path) -> dict[str, Json] | None:
    version = saved.metadata.get("onnx_import.format_version")
    if version is None:
        return None
    if int(version) > FORMAT_VERSION:
        raise WeightsError(
            f"{path} has format {version}, which needs a newer onnx-import"
        )
    return json.loads(saved.metadata["onnx_import.tensors"])


def read_record(weights: Path) -> Record | None:
    """None if the file is no longer as it was generated."""
    saved = read_saved(weights)
    if (origins := _origins(saved, weights)) is None or intact_checksum(
        weights
    ) is None:
        return None
    tensors = saved.tensors.items()
    return Record(
        weights, {key: origins[key] | _contents(data) for key, data in tensors}
    )


def record_of(tensors: Sequence[StoredTensor], path: Path) -> Record:
    """The record that a weights file with these tensors would have."""
    entries = {
        tensor.key: describe(tensor) | _contents(tensor.data) for tensor in tensors
    }
    return Record(path, json.loads(json.dumps(entries)))


def _contents(data: TensorData) -> Json:
    shape = list(map(int, data.shape))
    return {"dtype": str(data.dtype), "shape": shape, "fingerprint": fingerprint(data)}


def kept_records(weights: Path) -> list[Record]:
    paths = sorted(weights.parent.glob(f"{glob.escape(weights.stem)}.keys-*.json"))
    return [read_kept_record(path) for path in paths]


def read_kept_record(path: Path) -> Record:
    try:
        return Record(path, json.loads(path.read_bytes())["tensors"])
    except (ValueError, LookupError, TypeError) as error:
        raise WeightsError(
            f"{path} is no record of keys, or is damaged: {error}"
        ) from None


def keep_record(
    weights: Path, successors: Sequence[StoredTensor], folder: Path
) -> Path | None:
    """Write the record of `weights` into `folder`, unless its checkpoints will still load."""
    try:
        if not weights.is_file() or not _keys_change(weights, successors):
            return None
        record = read_record(weights)
    except WeightsError:  # --force is replacing a file that is not ours
        return None
    if record is None:
        return None
    text = json.dumps({"format_version": FORMAT_VERSION, "tensors": record.entries})
    path = folder / f"{weights.stem}.keys-{zlib.crc32(text.encode()):08x}.json"
    path.write_text(text, encoding="utf-8")
    return path


def _keys_change(weights: Path, successors: Sequence[StoredTensor]) -> bool:
    """Whether keys come or go, change their shapes, or stand for one another's tensors."""
    saved = read_saved(weights)
    shapes = {key: data.shape for key, data in saved.tensors.items()}
    if shapes != {tensor.key: tensor.data.shape for tensor in successors}:
        return True
    names = {
        key: entry["onnx_name"]
        for key, entry in (_origins(saved, weights) or {}).items()
    }
    known = set(names.values())
    return any(
        tensor.onnx_name in known
        and names.get(tensor.key) not in ("", tensor.key, tensor.onnx_name)
        for tensor in successors
        if tensor.onnx_name
    )
