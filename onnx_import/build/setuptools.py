"""The setuptools command, for `[tool.setuptools.cmdclass]`."""

from __future__ import annotations

from pathlib import Path

from setuptools.command.build_py import build_py

from onnx_import.build import ending_the_build
from onnx_import.build.config import Target, read_targets
from onnx_import.build.steps import build_target, source_files
from onnx_import.errors import OptionError


class BuildPy(build_py):
    """`build_py` that also generates the project's models and ships their weights."""

    @ending_the_build()
    def run(self) -> None:
        generated = self._generated_files()
        for target in read_targets(Path.cwd()):
            build_target(target)
        super().run()
        if not self.editable_mode:
            for built, source in generated.items():
                self.mkpath(str(Path(built).parent))
                self.copy_file(source, built)

    @ending_the_build()
    def get_output_mapping(self) -> dict[str, str]:
        """The files that a strict editable install links to."""
        return super().get_output_mapping() | self._generated_files()

    @ending_the_build()
    def get_source_files(self) -> list[str]:
        models = source_files(read_targets(Path.cwd()), Path.cwd())
        return [*super().get_source_files(), *models]

    def _generated_files(self) -> dict[str, str]:
        """For each one's path in the build folder, its path in the project."""
        return {
            str(self._build_folder(target) / path.name): str(path)
            for target in read_targets(Path.cwd())
            for path in target.paths
        }

    def _build_folder(self, target: Target) -> Path:
        """The out-dir itself may be new, so look for any package that contains it."""
        out_dir = target.out_dir.resolve()
        for package in sorted(self.packages or (), key=len, reverse=True):
            source = Path(self.get_package_dir(package)).resolve()
            if out_dir.is_relative_to(source):
                inside = out_dir.relative_to(source)
                return Path(self.build_lib, *package.split("."), inside)
        raise OptionError(
            f"{out_dir} is in none of the project's packages. "
            "Choose an out-dir inside a package."
        )
