"""The subcommands. Each imports what it needs when it runs, to start quickly."""

from __future__ import annotations

import dataclasses
import importlib.metadata
import importlib.util
import json
import logging
import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from onnx_import.cli.flags import (
    conversion_flags,
    force_flag,
    models_argument,
    name_flag,
    options_from,
    plugin_flag,
    verification_flags,
)
from onnx_import.errors import OnnxImportError, listed
from onnx_import.options import Options

if TYPE_CHECKING:
    from onnx_import.ir.load import ModelFile
    from onnx_import.output.folder import OutputPaths

_log = logging.getLogger(__name__)
_PATH = click.Path(path_type=Path)


def _say(text: str, *, err: bool = False) -> None:
    """Names come from the model, and must not reach a terminal as control codes."""
    controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
    if text:
        click.echo(re.sub(controls, lambda found: repr(found[0])[1:-1], text), err=err)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (OnnxImportError, OSError) as error:
            _log.debug("The command failed.", exc_info=True)
            _say(f"Error: {error}", err=True)
            sys.exit(1)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="onnx-import")
@click.option("--debug", is_flag=True, help="Log what is fused, and show tracebacks.")
def cli(debug: bool) -> None:
    """Convert ONNX models to readable, standalone PyTorch source."""
    if debug:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("onnx_import").setLevel(logging.DEBUG)


@cli.command()
@models_argument
@click.option("-o", "--out-dir", required=True, type=_PATH, help="The output folder.")
@force_flag
@conversion_flags
@click.option("--verify", is_flag=True, help="Compare the result with onnxruntime.")
@verification_flags
def convert(
    models: tuple[str, ...],
    out_dir: Path,
    force: bool,
    verify: bool,
    samples: Path | None,
    sizes: dict[str, int],
    **flags: Any,
) -> None:
    """Write MODEL as model.py and model.safetensors.

    MODEL is a file, or hf://OWNER/REPO/PATH on the Hugging Face Hub. Several files, or
    the folder that optimum wrote, become one model.
    """
    options = options_from(flags)
    if verify:
        _check_can_verify(samples, sizes)
    elif samples or sizes:
        raise click.UsageError(
            "--inputs and --dim need --verify. To change the model itself, "
            "use --cut-input or --fix-dim."
        )
    from onnx_import.convert import prepare_parts, write

    files = prepare_parts(models, options)
    paths, translation = write(files, out_dir, options, force=force, say=_say)
    _say(f"Wrote {paths.source} and {paths.weights}")
    if translation.classes:
        _say(_recovered_line(translation.classes))
    _say(_frozen_lines(translation.frozen))
    if options.stub_unknown:
        _say(f"Fill in each function that is marked TODO in {paths.source}.")
    if verify:
        _verify(files, paths, options, samples, sizes)
    else:
        _say(_next_steps(models, out_dir, options))


def _recovered_line(classes: dict[str, int]) -> str:
    ranked = sorted(classes, key=lambda name: -classes[name])
    return f"Recovered: {listed([f'{classes[name]} {name}' for name in ranked])}."


def _frozen_lines(reasons: dict[str, str]) -> str:
    lines = [
        f"Frozen: {listed([key for key in reasons if reasons[key] == reason])} ({reason})."
        for reason in dict.fromkeys(reasons.values())
    ]
    return "\n".join([*lines, "--train PATTERN trains them."] if lines else [])


def _next_steps(models: Sequence[str], out_dir: Path, options: Options) -> str:
    command = ["onnx-import", "verify", *models, str(out_dir)]
    if options.name != Options.name:
        command += ["--name", options.name]
    for plugin in options.plugins:
        command += ["--plugin", plugin]
    module, where = options.name, f", with {out_dir} on Python's path"
    if not out_dir.is_absolute() and all(map(str.isidentifier, out_dir.parts)):
        module, where = ".".join([*out_dir.parts, module]), ""
    return (
        f"\nVerify it:\n    {shlex.join(command)}\n"
        f"\nUse it{where}:\n    from {module} import {options.class_name}\n"
        f"    model = {options.class_name}.from_pretrained()"
    )


@cli.command()
@models_argument
@click.argument("out_dir", metavar="DIR", type=_PATH)
@name_flag
@plugin_flag
@verification_flags
def verify(
    models: tuple[str, ...],
    out_dir: Path,
    name: str | None,
    plugins: tuple[str, ...],
    samples: Path | None,
    sizes: dict[str, int],
) -> None:
    """Compare the files in DIR with MODEL in onnxruntime.

    Exits with 1 on a mismatch, and when it could not check.
    """
    _check_can_verify(samples, sizes)
    from onnx_import.convert import prepare_parts
    from onnx_import.output.folder import find_output
    from onnx_import.output.source import recorded_options

    paths = find_output(out_dir, name)
    options = dataclasses.replace(recorded_options(paths.source), plugins=plugins)
    _verify(prepare_parts(models, options), paths, options, samples, sizes)


def _check_can_verify(samples: Path | None, sizes: dict[str, int]) -> None:
    if samples and sizes:
        raise click.UsageError("--dim has no effect on the values given with --inputs.")
    needed = ("torch", "safetensors", "onnxruntime")
    if missing := [name for name in needed if importlib.util.find_spec(name) is None]:
        raise OnnxImportError(
            f"verifying needs {', '.join(missing)}. "
            "Install onnx-import with its [verify] extra."
        )
    version = importlib.metadata.version("safetensors")
    if tuple(map(int, version.split(".")[:2])) < (0, 8):
        raise OnnxImportError(
            f"verifying needs safetensors 0.8 or later, not {version}"
        )


def _verify(
    files: Sequence[ModelFile],
    paths: OutputPaths,
    options: Options,
    samples: Path | None,
    sizes: dict[str, int],
) -> None:
    from onnx_import.verify import check
    from onnx_import.verify.report import Verdict

    if files[1:] and (samples or sizes):
        raise click.UsageError("--inputs and --dim are for a model of one file.")
    verdicts = set()
    for file in files:
        _say(f"\n{file.name}" if file.part else "")
        report = check.verify(
            file, paths, options, inputs=samples, dims=sizes, parts=files
        )
        verdicts.add(report.verdict)
        _say(report.details())
        _say(report.conclusion(), err=report.verdict is not Verdict.MATCH)
    if verdicts != {Verdict.MATCH}:
        sys.exit(1)


@cli.command()
@models_argument
@click.argument("out_dir", metavar="DIR", type=_PATH)
@click.option(
    "--weights", type=_PATH, help="The tuned state_dict, if not the one in DIR."
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=_PATH,
    help="The new ONNX file, or a folder for several.",
)
@name_flag
@plugin_flag
@click.option(
    "--verify", is_flag=True, help="Compare the new file with the tuned module."
)
@verification_flags
def update(
    models: tuple[str, ...],
    out_dir: Path,
    weights: Path | None,
    output: Path,
    name: str | None,
    plugins: tuple[str, ...],
    verify: bool,
    samples: Path | None,
    sizes: dict[str, int],
) -> None:
    """Write MODEL again, with the tuned weights of the module in DIR."""
    if verify:
        _check_can_verify(samples, sizes)
    elif samples or sizes:
        raise click.UsageError("--inputs and --dim need --verify.")
    from onnx_import.convert import prepare_parts
    from onnx_import.output.folder import output_paths
    from onnx_import.roundtrip.update import Update

    tuned = Update(models, out_dir, weights, name, plugins)
    _say(f"{tuned.write(output)}\nWrote {output}")
    if verify:
        files = prepare_parts([*tuned.targets(output)], tuned.options)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            tuned.write_module(files, paths := output_paths(scratch, "tuned"))
            _verify(files, paths, tuned.options, samples, sizes)


@cli.command()
@click.argument("old_dir", type=_PATH)
@click.argument("new_dir", type=_PATH)
@click.option("--weights", required=True, type=_PATH, help="A checkpoint for OLD_DIR.")
@click.option("-o", "--output", required=True, type=_PATH, help="The one for NEW_DIR.")
@name_flag
def migrate(
    old_dir: Path, new_dir: Path, weights: Path, output: Path, name: str | None
) -> None:
    """Move a checkpoint between two outputs of one model.

    They may differ in their options, or come from different releases.
    """
    from onnx_import.roundtrip.migrate import migrate

    notes = migrate(old_dir, new_dir, output, weights=weights, name=name)
    _say("\n".join([*notes, f"Wrote {output}"]))


@cli.command()
@click.argument("model")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--ir", is_flag=True, help="Add the typed graph, with every value's name."
)
@conversion_flags
def inspect(model: str, as_json: bool, ir: bool, **flags: Any) -> None:
    """Describe MODEL, and what converting it would give."""
    options = options_from(flags)
    from onnx_import.cli.summary import format_summary, summarise
    from onnx_import.convert import prepare

    summary = summarise(prepare(model, options), options, with_ir=ir)
    _say(json.dumps(summary, indent=2) if as_json else format_summary(summary))


@cli.command()
@click.argument("project", default=".", type=click.Path(exists=True, path_type=Path))
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if stale.")
@force_flag
def build(project: Path, check: bool, force: bool) -> None:
    """Generate the models listed in pyproject.toml.

    PROJECT is that file or its folder, by default the current one.
    """
    if check and force:
        raise click.UsageError("--check writes nothing, so --force has no effect.")
    from onnx_import.build.config import read_targets
    from onnx_import.build.steps import build_target, shown, staleness

    stale = []
    for target in read_targets(project):
        source = shown(target.paths.source)
        if not check:
            wrote = build_target(target, force=force, say=_say)
            _say(f"Wrote {source} and its weights" if wrote else f"{source} is current")
        elif differences := staleness(target):
            stale.append(source)
            _say("\n".join(differences))
        else:
            _say(f"{source} is current")
    if stale:
        _say(f"Stale: {', '.join(stale)}. Run `onnx-import build`.", err=True)
        sys.exit(1)


@cli.command()
def ops() -> None:
    """List the supported operators, with their opsets and limits."""
    from onnx_import.cli.operator_table import operator_table

    _say(operator_table().rstrip())
