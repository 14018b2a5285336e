"""The hatchling build hook, `[tool.hatch.build.hooks.onnx-import]`.

hatchling loads this module in every build, so the converter is imported only on use.
"""

from __future__ import annotations

import glob
import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from onnx_import.errors import OnnxImportError


class BuildHook(BuildHookInterface):
    PLUGIN_NAME = "onnx-import"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            paths = self._files_to_ship(Path(self.root))
        except OnnxImportError as error:
            raise SystemExit(f"onnx-import: {error}") from None
        # Artifacts are shipped even if git ignores them.
        build_data["artifacts"] += [f"/{glob.escape(path)}" for path in paths]

    def _files_to_ship(self, root: Path) -> list[str]:
        from onnx_import.build.config import read_targets
        from onnx_import.build.steps import build_target, source_files

        targets = read_targets(root)
        if self.target_name == "sdist":
            return source_files(targets, root)
        for target in targets:
            build_target(target)
        paths = [os.path.relpath(path, root) for t in targets for path in t.paths]
        return [Path(path).as_posix() for path in paths]


@hookimpl
def hatch_register_build_hook() -> type[BuildHook]:
    return BuildHook
