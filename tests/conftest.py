from pathlib import Path

import pytest
import torch
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

torch.set_num_threads(1)
pytest.register_assert_rewrite("tests.harness", "tests.values")
TESTS = Path(__file__).parent


class PythonFile(SingleFileSnapshotExtension):
    """tests/nodes/test_conv.py keeps its snapshots in snapshots/nodes/test_conv/."""

    file_extension = "py"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        test = Path(test_location.filepath).relative_to(TESTS)
        return str(TESTS / "snapshots" / test.with_suffix(""))


@pytest.fixture
def snapshot(snapshot):
    return snapshot.use_extension(PythonFile)
