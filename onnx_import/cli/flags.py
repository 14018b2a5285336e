"""The flags that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from onnx_import.errors import OptionError
from onnx_import.options import Options

Command = TypeVar("Command", bound=Callable[..., Any])


def _pairs(*names: str, metavar: str, parse: Callable[[str], Any], help: str) -> Any:
    """A repeatable KEY=VALUE flag that arrives as a dict."""

    def collect(context: Any, flag: Any, texts: tuple[str, ...]) -> dict[str, Any]:
        pairs = {}
        for text in texts:
            key, _, value = text.rpartition("=")
            try:
                parsed = parse(value)
            except ValueError:
                key = ""
            if not key:
                raise click.BadParameter(f"write {metavar}, not {text!r}")
            if key in pairs:
                raise click.BadParameter(f"{key!r} is given twice")
            pairs[key] = parsed
        return pairs

    return click.option(
        *names, metavar=metavar, multiple=True, callback=collect, help=help
    )


def _size(text: str) -> int:
    if (size := int(text)) < 0:
        raise ValueError(text)
    return size


def _shape(text: str) -> list[int | str]:
    listed = text.strip("[]() ")
    sizes = [size.strip() for size in listed.split(",")] if listed else []
    return [int(size) if size.lstrip("-").isdecimal() else size for size in sizes]


def _together(*flags: Any) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return add


models_argument = click.argument("models", metavar="MODEL...", nargs=-1, required=True)
force_flag = click.option(
    "--force", is_flag=True, help="Overwrite edited code and changed weights."
)

name_flag = click.option(
    "--name", help="The name of the two files, if DIR holds several models."
)
plugin_flag = click.option(
    "--plugin",
    "plugins",
    metavar="MODULE",
    multiple=True,
    help="A module or .py file that registers custom operators. Repeatable.",
)

# One flag for each field of Options, under the field's name.
conversion_flags = _together(
    click.option(
        "--name",
        default=Options.name,
        show_default=True,
        help="The name of the two files.",
    ),
    click.option(
        "--class-name",
        default=Options.class_name,
        show_default=True,
        help="The name of the top class.",
    ),
    click.option("--flat", is_flag=True, help="Write one class, with no hierarchy."),
    click.option(
        "--fuse/--no-fuse",
        default=True,
        help="Recover layers such as attention from their parts (the default).",
    ),
    _pairs(
        "--fix-dim",
        "dims",
        metavar="NAME=SIZE",
        parse=_size,
        help="Fix a dynamic dimension. Repeatable.",
    ),
    _pairs(
        "--shape",
        "shapes",
        metavar="INPUT=SIZE,...",
        parse=_shape,
        help="Set an input's shape; a name frees a size: x=batch,3,224,224. Repeatable.",
    ),
    _pairs(
        "--rename",
        metavar="OLD=NEW",
        parse=str,
        help="Rename an input or an output. Repeatable.",
    ),
    click.option(
        "--cut-input",
        "inputs",
        metavar="VALUE",
        multiple=True,
        help="Start the graph at this value. Repeatable.",
    ),
    click.option(
        "--cut-output",
        "outputs",
        metavar="VALUE",
        multiple=True,
        help="End the graph at this value. Repeatable.",
    ),
    click.option(
        "--dequantize",
        is_flag=True,
        help="Give quantized weights as floats, in plain layers that train.",
    ),
    click.option(
        "--freeze",
        metavar="PATTERN",
        multiple=True,
        help="Keep the weights with this key or ONNX name from training. Repeatable.",
    ),
    click.option(
        "--train",
        metavar="PATTERN",
        multiple=True,
        help="Train these weights, even if they look fixed. Repeatable.",
    ),
    plugin_flag,
    click.option(
        "--stub-unknown",
        is_flag=True,
        help="Write a function to fill in for each unsupported operator.",
    ),
    click.option(
        "--nchwc-block",
        type=int,
        metavar="8|16",
        help="For a file that onnxruntime optimized for one CPU: 16 if it had AVX-512.",
    ),
)

verification_flags = _together(
    click.option(
        "--inputs",
        "samples",
        type=click.Path(exists=True, path_type=Path),
        help="Verify on your own inputs: an .npz file or a test_data_set folder.",
    ),
    _pairs(
        "--dim",
        "sizes",
        metavar="NAME=SIZE",
        parse=_size,
        help="Verify at this size of a dynamic dimension. Repeatable.",
    ),
)


def options_from(flags: dict[str, Any]) -> Options:
    try:
        return Options(**flags)
    except OptionError as error:
        raise click.UsageError(str(error)) from None
