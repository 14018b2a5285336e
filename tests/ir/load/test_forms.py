"""Files in every form are read, and foreign ones are named."""

import gzip
import io
import os
import pickle
import tarfile
import zipfile

import numpy as np
import onnx
import pytest
import safetensors.numpy
from onnx import numpy_helper

from onnx_import.errors import InvalidModelError
from onnx_import.ir.load import load_model
from tests.ir.load.models import dense, parse, save

WHOLE = dense().SerializeToString()


@pytest.mark.parametrize("name", ["MODEL.ONNX", "model", "é (1).json", "a.pbtxt", "-"])
def test_any_file_name(tmp_path, name):
    file = load_model(save(dense(), tmp_path / name))
    assert file.proto == load_model(dense()).proto
    assert (file.name, file.files) == (name, (tmp_path / name,))


@pytest.mark.parametrize("form", ["onnxtxt", "textproto", "json"])
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf\r\n"])
def test_text_forms_are_found_by_content(tmp_path, form, start):
    model = parse(
        "g (float[2] x) => (float[2] y) { y = Add(x, w) }", w=np.float32([1, 2])
    )
    text = onnx.serialization.registry.get(form).serialize_proto(model)
    (tmp_path / "model.onnx").write_bytes(start + text)
    file = load_model(tmp_path / "model.onnx")
    assert file.proto.graph.node[0].op_type == "Add"
    assert file.tensor(file.proto.graph.initializer[0]).read().tolist() == [1, 2]


@pytest.mark.parametrize("producer", ["ORTModule", "TFL3", "x" * 253 + "ustar"])
def test_a_producer_name_is_no_signature(tmp_path, producer):
    model = dense()
    model.producer_name = producer
    assert load_model(save(model, tmp_path / "m")).proto == load_model(model).proto


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, WHOLE)
    return buffer.getvalue()


FOREIGN = {
    "is empty": b"",
    "empty, but for blanks": b" \n",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    "git annex get": b"/annex/objects/SHA256E-s1--0.onnx\n",
    "HTML page": b"\n<!DOCTYPE html><html></html>",
    "XML document": b'<?xml version="1.0"?><Error>AccessDenied</Error>',
    "OpenVINO": b'<?xml version="1.0"?>\n<net name="a">',
    "starts with 'Entry not found'": b"Entry not found",
    "looks like JSON": b'{"error": "Invalid username or password."}',
    "looks like ONNX text": b"<ir_version: 8> g (float x",
    "looks like protobuf text": b'name: "LeNet"\nlayer { type: "Data" }',
    "PyTorch checkpoint": zipped("archive/data.pkl"),
    "zip archive": zipped("model.onnx"),
    "pickle": pickle.dumps({}),
    "safetensors": safetensors.numpy.save({"w": np.zeros(2)}),
    "GGUF": b"GGUF\3\0\0\0",
    "TensorFlow Lite": b"\x1c\0\0\0TFL3" + bytes(20),
    "ORT format": b"\x14\0\0\0ORTM" + bytes(20),
    "TensorFlow graph": b"\n\x12\n\x01x\x12\x0bPlaceholder*\0",
    "gzip": gzip.compress(WHOLE),
    "tar archive": tarfile.TarInfo("model.onnx").tobuf(),
    "zeros": bytes(4096),
    "TensorProto": numpy_helper.from_array(np.ones((2, 3)), "x").SerializeToString(),
    "GraphProto": dense().graph.SerializeToString(),
    "truncated": WHOLE[:100],
    "not an ONNX model, or is corrupt": bytes(range(255, 0, -1)),
}


@pytest.mark.parametrize("cause", FOREIGN)
def test_foreign_files_are_named(tmp_path, monkeypatch, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.onnx").write_bytes(FOREIGN[cause])
    with pytest.raises(InvalidModelError, match=cause):
        load_model("model.onnx")


def test_every_truncation_is_called_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for length in range(1, len(WHOLE)):
        (tmp_path / "m").write_bytes(WHOLE[:length])
        with pytest.raises(InvalidModelError, match="truncated"):
            load_model("m")


def test_paths_that_hold_no_model(tmp_path):
    save(dense(), tmp_path / "inside.onnx")
    (tmp_path / "link").symlink_to("gone")
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.write(WHOLE)
        file.truncate(2**31)
    for source, cause in {
        tmp_path: "directory.*inside.onnx",
        tmp_path / "absent": "does not exist",
        tmp_path / "link": "link to gone",
        tmp_path / "pipe": "no regular file",
        tmp_path / "huge": "2 GiB",
        tmp_path / "inside.onnx" / "x": "Cannot read",
        "https://example.com/model.onnx": "Download it first",
    }.items():
        with pytest.raises(InvalidModelError, match=cause):
            load_model(source)
