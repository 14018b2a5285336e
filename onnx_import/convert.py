"""The whole conversion, from a model to files or to a module."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import onnx

from onnx_import.codegen.program import translate_graph
from onnx_import.codegen.translation import Translation
from onnx_import.errors import reporting_bugs
from onnx_import.ir.load import ModelFile, load_model
from onnx_import.ir.passes import simplify
from onnx_import.ir.reader.build import build_graph
from onnx_import.options import Options
from onnx_import.output import import_source, write_output
from onnx_import.output.folder import OutputPaths

if TYPE_CHECKING:
    from torch import nn

ModelSource: TypeAlias = str | os.PathLike[str] | onnx.ModelProto


@reporting_bugs("reading the model")
def prepare(model: ModelSource, options: Options) -> ModelFile:
    """Load the model and its plugins, and edit it as the options ask."""
    file = dataclasses.replace(load_model(model), nchwc_block=options.nchwc_block)
    if options.plugins or options.stub_unknown:
        from onnx_import.plugin.loading import load_extensions

        file = dataclasses.replace(file, extensions=load_extensions(options))
    keys = ("dims", "shapes", "rename", "inputs", "outputs")
    edits = {key: getattr(options, key) for key in keys}
    if not any(edits.values()):
        return file
    from onnx_import.ir.edit import edit_model

    return edit_model(file, **edits)


@reporting_bugs("the translation")
def translate(file: ModelFile, options: Options) -> Translation:
    with _paused_collector():
        graph = build_graph(file)
        simplify(graph, fuse=options.fuse, dequantize=options.dequantize)
        return translate_graph(graph, file.name, options)


def write(
    file: ModelFile,
    out_dir: str | os.PathLike[str],
    options: Options,
    *,
    force: bool,
    say: Callable[[str], object] = warnings.warn,
) -> tuple[OutputPaths, Translation]:
    translation = translate(file, options)
    paths = write_output(
        translation,
        out_dir,
        options.name,
        force=force,
        protected=file.files,
        options=options,
        say=say,
    )
    return paths, translation


@contextlib.contextmanager
def _paused_collector() -> Iterator[None]:
    """Nearly all that translating makes stays alive, so collecting only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def generate(
    model: ModelSource,
    out_dir: str | os.PathLike[str],
    *,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write `model.py` and `model.safetensors` to `out_dir`; return the first's path.

    `options` are name, class_name, flat, fuse, dims, shapes, rename, inputs, outputs,
    dequantize, freeze, train, plugins, stub_unknown and nchwc_block. `force` overwrites
    files that the user has changed.
    """
    settings = Options.from_mapping(options)
    file = prepare(model, settings)
    paths, _ = write(file, out_dir, settings, force=force)
    return paths.source


def load(model: ModelSource, *, device: Any = "cpu", **options: Any) -> nn.Module:
    """The module that `generate` would write, in eval mode. Nothing stays on disk."""
    class_name = Options.from_mapping(options).class_name
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        module = import_source(generate(model, folder, **options))
        return getattr(module, class_name).from_pretrained(device=device)
