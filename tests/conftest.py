import os
from pathlib import Path

import onnx
import pytest
import torch
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from onnx_import.ir.passes.pipeline import CHECK_VARIABLE
from tests.commands import mlp

torch.set_num_threads(1)
os.environ[CHECK_VARIABLE] = "1"
pytest.register_assert_rewrite("tests.harness", "tests.values")
TESTS = Path(__file__).parent


class PythonFile(SingleFileSnapshotExtension):
    """tests/codegen/ops/test_conv.py keeps its snapshots under that path in snapshots/."""

    file_extension = "py"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        test = Path(test_location.filepath).relative_to(TESTS)
        return str(TESTS / "snapshots" / test.with_suffix(""))


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(PythonFile)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The current folder, which holds only net.onnx."""
    monkeypatch.chdir(tmp_path)
    onnx.save(mlp(), "net.onnx")
    return tmp_path
