"""The hatchling build hook, `[tool.hatch.build.hooks.onnx-import]`.

hatchling loads this module in every build, so the converter is imported only on use.
"""

from __future__ import annotations

import glob
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from onnx_import.build import ending_the_build
from onnx_import.errors import OptionError
from onnx_import.ir.load.hub import REQUIREMENT
from onnx_import.options import is_hub_address


class BuildHook(BuildHookInterface):
    PLUGIN_NAME = "onnx-import"

    @ending_the_build()
    def dependencies(self) -> list[str]:
        from onnx_import.build.config import read_targets

        if self.target_name == "sdist":
            return []
        targets = read_targets(Path(self.root))
        models = (model for target in targets for model in target.models)
        return [REQUIREMENT] if any(map(is_hub_address, models)) else []

    @ending_the_build()
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        from onnx_import.build.config import read_targets
        from onnx_import.build.steps import build_target, inside, source_files

        root = Path(self.root)
        targets = read_targets(root)
        if self.target_name == "sdist":
            # Artifacts would not do: `packages` and `only-include` leave them out.
            build_data["force_include"] |= {f: f for f in source_files(targets, root)}
            return
        for target in targets:
            build_target(target)
        generated = [path for target in targets for path in target.paths]
        # Artifacts are shipped even if git ignores them.
        build_data["artifacts"] += [
            f"/{glob.escape(path)}" for path in inside(root, generated)
        ]
        self._refuse_unshipped(generated, build_data)

    def _refuse_unshipped(self, paths: list[Path], build_data: dict[str, Any]) -> None:
        with self.build_config.set_build_data(build_data):
            files = self.build_config.builder.recurse_included_files()
            shipped = {Path(file.path).resolve() for file in files}
        for path in paths:
            if path.resolve() not in shipped:
                raise OptionError(
                    f"{path.parent} is in none of the project's packages, so the wheel "
                    f"would lack {path.name}. Choose an out-dir inside a package."
                )


@hookimpl
def hatch_register_build_hook() -> type[BuildHook]:
    return BuildHook
