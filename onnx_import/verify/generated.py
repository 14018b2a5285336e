"""Running generated files on numpy values."""

from __future__ import annotations

import traceback
from pathlib import Path
from typing import Any

import torch

from onnx_import.codegen.translation import method_of
from onnx_import.ir.load import ModelFile
from onnx_import.output import import_source
from onnx_import.output.torch_values import to_numpy, to_torch
from onnx_import.verify.oracle import Feed
from onnx_import.verify.report import brief


class GeneratedFault(Exception):
    """The generated code raised an error. The message names the line."""


class Generated:
    def __init__(self, source: Path, class_name: str, file: ModelFile) -> None:
        """The method that stands for `file`."""
        self.source = source
        self._outputs = [value.name for value in file.proto.graph.output]
        try:
            model = getattr(import_source(source), class_name).from_pretrained()
            self._model = getattr(model, method_of(file.part)) if file.part else model
        except Exception as error:
            raise self._fault("does not load", error) from error

    def __call__(self, feed: Feed) -> dict[str, Any]:
        arguments = [to_torch(value) for value in feed.values()]
        try:
            with torch.no_grad():
                result = to_numpy(self._model(*arguments))
        except Exception as error:
            raise self._fault("fails", error) from error
        results = [result] if len(self._outputs) == 1 else result
        if not isinstance(results, list) or len(results) != len(self._outputs):
            count = len(self._outputs)
            raise GeneratedFault(f"{self.source} does not return {count} outputs.")
        return dict(zip(self._outputs, results))

    def _fault(self, what: str, error: Exception) -> GeneratedFault:
        lines = [
            f"\n  {self.source}:{frame.lineno}: {frame.line}"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(self.source.absolute())
        ]
        return GeneratedFault(f"{self.source} {what}: {brief(error)}{''.join(lines)}")
