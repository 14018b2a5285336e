"""The whole conversion, from a model to files or to a module."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onnx_import.codegen.program import translate_graphs
from onnx_import.codegen.translation import Part, Translation
from onnx_import.errors import OptionError, blaming, reporting_bugs
from onnx_import.ir.analysis.built_in_sizes import find_built_in_sizes
from onnx_import.ir.load import ModelFile, load_model
from onnx_import.ir.load.parts import ModelSource, ModelSources, parts_of
from onnx_import.ir.passes import simplify
from onnx_import.ir.reader.build import build_graph
from onnx_import.options import Options
from onnx_import.output import import_source, write_output
from onnx_import.output.folder import OutputPaths

if TYPE_CHECKING:
    from torch import nn

_EDITS = ("dims", "shapes", "rename", "inputs", "outputs")


def prepare_parts(model: ModelSources, options: Options) -> list[ModelFile]:
    """Prepare each file of a model, which may be given as a list or as a folder."""
    parts = parts_of(model)
    if len(parts) > 1 and (edits := [key for key in _EDITS if getattr(options, key)]):
        raise OptionError(
            f"the option {edits[0]} edits one file, but the model has {len(parts)}"
        )
    return [prepare(source, options, part) for part, source in parts.items()]


@reporting_bugs("reading the model")
def prepare(model: ModelSource, options: Options, part: str = "") -> ModelFile:
    """Load the model and its plugins, and edit it as the options ask."""
    file = dataclasses.replace(load_model(model, part), nchwc_block=options.nchwc_block)
    if options.plugins or options.stub_unknown:
        from onnx_import.plugin.loading import load_extensions

        file = dataclasses.replace(file, extensions=load_extensions(options))
    edits = {key: getattr(options, key) for key in _EDITS}
    if not any(edits.values()):
        return file
    from onnx_import.ir.edit import edit_model

    return edit_model(file, **edits)


@reporting_bugs("the translation")
def translate(
    model: ModelFile | Sequence[ModelFile],
    options: Options,
    *,
    check_sizes: bool = True,
) -> Translation:
    """Without `check_sizes`, the caller vouches that inputs have their declared shapes."""
    files = [model] if isinstance(model, ModelFile) else model
    make_part = _checked_part if check_sizes else _part
    with _paused_collector():
        return translate_graphs([make_part(file, options) for file in files], options)


def _part(file: ModelFile, options: Options) -> Part:
    with blaming(file.name) if file.part else contextlib.nullcontext():
        graph = build_graph(file)
        simplify(graph, fuse=options.fuse, dequantize=options.dequantize)
    return Part(graph, file.name, file.part)


def _checked_part(file: ModelFile, options: Options) -> Part:
    """With the sizes that are built in. A batch that would only fail is freed instead."""
    part = _part(file, options)
    built_in = find_built_in_sizes(part.graph)
    # A graph that merges samples has a result for a batch, which freeing would change.
    would_fail = built_in.has_batch and not built_in.merges_samples
    if would_fail and not (options.dims or options.shapes):
        from onnx_import.ir.edit import with_any_batch

        if freed := with_any_batch(file):
            part = _part(freed, options)
            built_in = find_built_in_sizes(part.graph)
    return dataclasses.replace(part, built_in=built_in.sizes)


def paths_of(files: Sequence[ModelFile]) -> list[Path]:
    return [path for file in files for path in file.files]


def write(
    files: Sequence[ModelFile],
    out_dir: str | os.PathLike[str],
    options: Options,
    *,
    force: bool,
    say: Callable[[str], object] = warnings.warn,
) -> tuple[OutputPaths, Translation]:
    translation = translate(files, options)
    paths = write_output(
        translation,
        out_dir,
        options.name,
        force=force,
        protected=paths_of(files),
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
    model: ModelSources,
    out_dir: str | os.PathLike[str],
    *,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write `model.py` and `model.safetensors` to `out_dir`; return the first's path.

    `model` may be a list of the files of one model, or the folder that optimum wrote.
    `options` are name, class_name, flat, fuse, dims, shapes, rename, inputs, outputs,
    dequantize, freeze, train, plugins, stub_unknown and nchwc_block. `force` overwrites
    files that the user has changed.
    """
    settings = Options.from_mapping(options)
    files = prepare_parts(model, settings)
    paths, _ = write(files, out_dir, settings, force=force)
    return paths.source


def load(model: ModelSources, *, device: Any = "cpu", **options: Any) -> nn.Module:
    """The module that `generate` would write, in eval mode. Nothing stays on disk."""
    class_name = Options.from_mapping(options).class_name
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        module = import_source(generate(model, folder, **options))
        return getattr(module, class_name).from_pretrained(device=device)
