"""The setuptools command, for `[tool.setuptools.cmdclass]`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from setuptools.command.build_py import build_py
from setuptools.errors import SetupError

from onnx_import.build.config import Target, read_targets
from onnx_import.build.steps import build_target, source_files
from onnx_import.errors import OnnxImportError


class BuildPy(build_py):
    """`build_py` that also generates the project's models and ships their weights."""

    def run(self) -> None:
        with _as_setup_error():
            targets = read_targets(Path.cwd())
            for target in targets:
                build_target(target)
        super().run()
        if self.editable_mode:
            return
        for target in targets:
            folder = self._build_folder(target)
            self.mkpath(str(folder))
            for path in target.paths:
                self.copy_file(str(path), str(folder / path.name))

    def get_source_files(self) -> list[str]:
        with _as_setup_error():
            models = source_files(read_targets(Path.cwd()), Path.cwd())
        return [*super().get_source_files(), *models]

    def _build_folder(self, target: Target) -> Path:
        """The out-dir itself may be new, so look for any package that contains it."""
        out_dir = target.out_dir.resolve()
        for package in sorted(self.packages or (), key=len, reverse=True):
            source = Path(self.get_package_dir(package)).resolve()
            if out_dir.is_relative_to(source):
                inside = out_dir.relative_to(source)
                return Path(self.build_lib, *package.split("."), inside)
        raise SetupError(f"onnx-import: {out_dir} is in none of the project's packages")


@contextlib.contextmanager
def _as_setup_error() -> Iterator[None]:
    try:
        yield
    except OnnxImportError as error:
        raise SetupError(f"onnx-import: {error}") from None
