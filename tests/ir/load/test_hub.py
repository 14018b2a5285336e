"""Addresses on the Hugging Face Hub, with the download mocked."""

import sys
from pathlib import Path

import huggingface_hub
import pytest

from onnx_import.errors import InvalidModelError, OnnxImportError, OptionError
from onnx_import.ir.load import load_model
from onnx_import.ir.load.hub import resolve
from tests.ir.load.models import dense, externalise


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    model, escaping = dense(), dense()
    externalise(escaping.graph.initializer[0], "../../secret")
    remote = {
        "onnx/data/w": externalise(model.graph.initializer[0], "data/w"),
        "onnx/model.onnx": model.SerializeToString(),
        "escaping.onnx": escaping.SerializeToString(),
    }
    calls = []

    def download(repo, name, *, revision):
        calls.append((repo, name, revision))
        if name not in remote:
            raise OSError("404 Entry Not Found")
        path = tmp_path / "snapshots/c0ffee" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(remote[name])
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return calls


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize(
    ("suffix", "revision"),
    [("", None), ("@v1", "v1"), ("@refs/pr/3", "refs/pr/3"), ("@a%2Fb", "a/b")],
)
def test_side_files_come_from_the_same_commit(downloads, kind, suffix, revision):
    file = load_model(kind(f"hf://me/net{suffix}/onnx/model.onnx"))
    assert [path.name for path in file.files] == ["model.onnx", "w"]
    assert downloads == [
        ("me/net", "onnx/model.onnx", revision),
        ("me/net", "onnx/data/w", "c0ffee"),
    ]


def test_other_sources_pass_through(downloads):
    assert (resolve("hf/model.onnx"), downloads) == (Path("hf/model.onnx"), [])


@pytest.mark.parametrize("address", ["hf://me", "hf://me/net/", "hf://me/net/../x"])
def test_an_address_needs_a_file(downloads, address):
    with pytest.raises(OptionError, match="OWNER/REPO/PATH"):
        resolve(address)


def test_a_location_outside_the_folder_is_not_downloaded(downloads):
    with pytest.raises(InvalidModelError, match="outside"):
        resolve("hf://me/net/escaping.onnx")
    assert len(downloads) == 1


def test_a_failed_download(downloads):
    with pytest.raises(OnnxImportError, match="(?s)absent.onnx from me/net.*404"):
        resolve("hf://me/net/absent.onnx")


def test_the_package_is_named_when_it_is_absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(OnnxImportError, match=r"needs huggingface_hub"):
        resolve("hf://me/net/model.onnx")
