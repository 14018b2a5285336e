"""A model that comes as several files, such as an encoder and its decoders."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypeAlias

from onnx import ModelProto

from onnx_import.errors import OptionError

ModelSource: TypeAlias = str | os.PathLike[str] | ModelProto
ModelSources: TypeAlias = ModelSource | list[ModelSource] | tuple[ModelSource, ...]

_ENCODER = "encoder_model.onnx"
_DECODERS = ("decoder_model.onnx", "decoder_with_past_model.onnx")
_MERGED = "decoder_model_merged.onnx"


def parts_of(model: ModelSources) -> dict[str, ModelSource]:
    """Each file by a short name of its own. A model of one file has the name ""."""
    sources = list(model) if isinstance(model, list | tuple) else [model]
    if len(sources) == 1 and isinstance(sources[0], str | os.PathLike):
        sources = _exported(Path(sources[0])) or sources
    if not sources:
        raise OptionError("the list of model files is empty")
    if len(sources) == 1:
        return {"": sources[0]}
    parts: dict[str, ModelSource] = {}
    for number, source in enumerate(sources, start=1):
        stem = str(number) if isinstance(source, ModelProto) else Path(source).stem
        name = re.sub(r"\W", "_", stem.replace("_model", ""), flags=re.ASCII)
        if name in parts:
            raise OptionError(
                f"{parts[name]} and {source} would both be the method run_{name}. "
                "Give each file once, and under a name of its own."
            )
        parts[name] = source
    return dict(sorted(parts.items()))  # so that their order changes no key


def _exported(folder: Path) -> list[ModelSource]:
    """The files of a folder that optimum or onnxruntime-genai wrote, else nothing."""

    def present(*names: str) -> list[ModelSource]:
        files = [folder / name for name in names]
        return [*files] if all(map(os.path.isfile, files)) else []

    if decoders := present(*_DECODERS) or present(_MERGED):
        return present(_ENCODER) + decoders
    has_config = present("config.json") or present("genai_config.json")
    return present("model.onnx") if has_config else []
