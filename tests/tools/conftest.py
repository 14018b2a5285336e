import onnx
import pytest

from tests.tools.helpers import mlp


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The current folder, which holds only net.onnx."""
    monkeypatch.chdir(tmp_path)
    onnx.save(mlp(), "net.onnx")
    return tmp_path
