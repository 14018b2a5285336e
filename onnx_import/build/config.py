"""Reading `[tool.onnx-import]`."""

from __future__ import annotations

import dataclasses
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onnx_import.errors import OptionError, blaming
from onnx_import.options import Options, is_hub_address, suggest
from onnx_import.output.folder import OutputPaths, output_paths

_OPTION_KEYS = [field.name.replace("_", "-") for field in dataclasses.fields(Options)]
_SHARED_KEYS = ["out-dir", *_OPTION_KEYS]
_EXAMPLE = """\
[[tool.onnx-import.models]]
model = "models/net.onnx"
out-dir = "src/my_package"
"""


@dataclasses.dataclass(frozen=True)
class Target:
    """One model of the project, with paths that do not depend on the current folder."""

    models: tuple[Path | str, ...]  # a string is an address on the Hub
    out_dir: Path
    options: Options

    @property
    def paths(self) -> OutputPaths:
        return output_paths(self.out_dir, self.options.name)


def read_targets(project: Path) -> list[Target]:
    """`project` is a pyproject.toml or its folder."""
    path = project / "pyproject.toml" if project.is_dir() else project
    with blaming(path):
        shared = _checked(_read_table(path), ["models", *_SHARED_KEYS])
        entries = shared.pop("models", None)
        if not isinstance(entries, list) or not entries:
            raise OptionError(f"list each model in a table like this:\n{_EXAMPLE}")
        targets: dict[Path, Target] = {}
        for number, entry in enumerate(entries, start=1):
            with blaming(f"model {number}"):
                settings = shared | _checked(entry, ["model", *_SHARED_KEYS])
                target = _target(settings, path.absolute().parent)
                if (
                    targets.setdefault(target.paths.source.resolve(), target)
                    is not target
                ):
                    raise OptionError(
                        f"an earlier model also writes {target.paths.source.name} to "
                        "this out-dir. Give each a name of its own."
                    )
    return list(targets.values())


def _read_table(path: Path) -> Any:
    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool", {})
    except OSError as error:
        raise OptionError(f"cannot read it: {error.strerror}") from None
    except ValueError as error:
        raise OptionError(f"it is not valid TOML in UTF-8: {error}") from None
    if not isinstance(tools, dict) or "onnx-import" not in tools:
        raise OptionError(
            f"it has no [tool.onnx-import]. Add, for example:\n{_EXAMPLE}"
        )
    return tools["onnx-import"]


def _checked(table: Any, known: Sequence[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise OptionError(f"expected a table, not {table!r}. For example:\n{_EXAMPLE}")
    for key in table:
        if key not in known:
            raise OptionError(f"unknown key {key!r}. {suggest(key, known)}")
    return dict(table)


def _target(settings: dict[str, Any], root: Path) -> Target:
    model, out_dir = settings.pop("model", None), settings.pop("out-dir", None)
    models = model if isinstance(model, list) and model else [model]
    for key, paths in (("model", models), ("out-dir", [out_dir])):
        if not all(isinstance(path, str) for path in paths):
            raise OptionError(f"{key} must be given as a path, as in:\n{_EXAMPLE}")
    options = Options(**{key.replace("-", "_"): v for key, v in settings.items()})
    plugins = [str(root / p) if p.endswith(".py") else p for p in options.plugins]
    return Target(
        tuple(m if is_hub_address(m) else root / m for m in models),
        root / out_dir,
        dataclasses.replace(options, plugins=plugins),
    )
