"""Loading plugins. Their builders apply only to the conversions that name them."""

from __future__ import annotations

import importlib
import itertools
import traceback
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from onnx_import.errors import OptionError
from onnx_import.ir.core.extensions import Extensions, Registration
from onnx_import.ir.nodes.rare.stub import stub
from onnx_import.options import Options
from onnx_import.output import import_source


class Declaration(NamedTuple):
    domain: str
    op_type: str
    registration: Registration


# By the name of the module that holds the builder, oldest first.
declarations: defaultdict[str, list[Declaration]] = defaultdict(list)


def load_extensions(options: Options) -> Extensions:
    plugins: dict[tuple[str, str], list[Registration]] = {}
    for domain, op_type, entry in itertools.chain(*map(_load, options.plugins)):
        plugins.setdefault((domain, op_type), []).insert(0, entry)  # the last one wins
    return Extensions(plugins, stub if options.stub_unknown else None)


def _load(plugin: str) -> list[Declaration]:
    is_file = plugin.endswith(".py")
    if is_file and not Path(plugin).is_file():
        raise OptionError(f"the plugin file {plugin} does not exist")
    try:
        module = import_source(plugin) if is_file else importlib.import_module(plugin)
    except Exception as error:  # a plugin is the user's code, and may raise anything
        raise OptionError(_failure(plugin, error)) from error
    found = [
        declaration
        for name, declared in declarations.items()
        if f"{name}.".startswith(f"{module.__name__}.")
        for declaration in declared
    ]
    if not found:
        raise OptionError(
            f"the plugin {plugin} registers no operator. "
            "Mark its builders with onnx_import.plugin.builder."
        )
    return found


def _failure(plugin: str, error: Exception) -> str:
    is_missing = isinstance(error, ModuleNotFoundError)
    if is_missing and f"{plugin}.".startswith(f"{getattr(error, 'name', '')}."):
        return (
            f"the plugin {plugin} is no module on Python's path. "
            "For a file, give its path, ending in .py."
        )
    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        f"\n  {f.filename}:{f.lineno}: {f.line}"
        for f in frames[1:]
        if f.name == "<module>"
    ]
    return f"the plugin {plugin} does not load: {type(error).__name__}: {error}{''.join(lines)}"
