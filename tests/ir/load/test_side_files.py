"""External data: its layouts, and the files that a model may not read."""

import os

import numpy as np
import pytest
from onnx import helper, numpy_helper

from onnx_import.errors import InvalidModelError
from onnx_import.ir.load import load_model
from tests.ir.load.models import dense, externalise, save

WEIGHT = numpy_helper.to_array(dense().graph.initializer[0])


def write(path, data=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(WEIGHT.tobytes() if data is None else data)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))
    return path


def model_at(path, location="w.bin", **extent):
    model = dense()
    externalise(model.graph.initializer[0], location, **extent)
    return save(model, path)


def assert_reads(path):
    file = load_model(path)
    data = file.tensor(file.proto.graph.initializer[0])
    np.testing.assert_array_equal(data.read(), WEIGHT)


@pytest.mark.parametrize("location", ["a/w", "./a//w", "a\\w", "b/../a/w"])
@pytest.mark.parametrize("extent", [{"offset": 3}, {"offset": 3, "length": 96}])
def test_layouts(tmp_path, location, extent):
    write(tmp_path / "a/w", b"pad" + WEIGHT.tobytes() + b"more")
    assert_reads(model_at(tmp_path / "m", location, **extent))


def test_side_files_of_attributes_are_listed(tmp_path):
    model = dense()
    bias = model.graph.initializer.pop(1)
    write(tmp_path / "b", externalise(bias, "b"))
    model.graph.node.append(helper.make_node("Constant", [], ["b"], value=bias))
    assert load_model(save(model, tmp_path / "m")).files == (
        tmp_path / "m",
        tmp_path / "b",
    )


def test_a_relative_path_survives_a_change_of_folder(tmp_path, monkeypatch):
    write(model_at(tmp_path / "a/m").with_name("w.bin"))
    monkeypatch.chdir(tmp_path)
    file = load_model("a/m")
    monkeypatch.chdir("a")
    assert file.tensor(file.proto.graph.initializer[0]).read().shape == WEIGHT.shape


@pytest.mark.parametrize("shared_store", [False, True])
def test_hugging_face_cache(tmp_path, shared_store):
    repository = tmp_path / "models--owner--repo"
    snapshot, blob = repository / "snapshots/abc/onnx", repository / "blobs/2"
    link(snapshot / "model.onnx", model_at(repository / "blobs/1"))
    link(snapshot / "w.bin", blob)
    if shared_store:
        link(blob, write(tmp_path / "blobs/ab/abcd"))
    else:
        write(blob)
    assert_reads(snapshot / "model.onnx")
    assert_reads(link(tmp_path / "project/alias.onnx", snapshot / "model.onnx"))


def test_links_that_stay_inside(tmp_path):
    link(tmp_path / "a/w.bin", write(tmp_path / "a/store/1"))
    model_at(tmp_path / "a/m")
    assert_reads(link(tmp_path / "b", tmp_path / "a") / "m")


@pytest.mark.parametrize("folder", ["model", "repo/snapshots/abc"])
@pytest.mark.parametrize(
    "way", ["relative", "backslash", "absolute", "file", "dir/w", "blob"]
)
def test_files_outside_the_folder_are_refused(tmp_path, folder, way):
    folder, outside = tmp_path / folder, write(tmp_path / "model-other/w")
    link(folder / "file", outside)
    link(folder / "dir", outside.parent)
    link(folder / "blob", link(tmp_path / "repo/blobs/1", outside))
    relative = os.path.relpath(outside, folder)
    paths = {
        "relative": relative,
        "backslash": relative.replace("/", "\\"),
        "absolute": outside,
    }
    with pytest.raises(InvalidModelError, match="outside the model's folder"):
        load_model(model_at(folder / "m", paths.get(way, way)))


@pytest.mark.parametrize(
    ("location", "extent", "cause"),
    [
        ("absent", {}, "'absent' is missing"),
        ("dangling", {}, "target is missing"),
        ("pipe", {}, "no regular file"),
        (".", {}, "no regular file"),
        ("", {}, "no valid location"),
        ("a\0b", {}, "is missing"),
        ("pointer", {"offset": 4096}, "git lfs pull"),
        ("w.bin", {"offset": 1}, "too short: it has 96 bytes"),
        ("w.bin", {"offset": -1}, "invalid external offset"),
        ("w.bin", {"length": 48}, "needs 96 bytes"),
    ],
)
def test_broken_external_data(tmp_path, location, extent, cause):
    write(tmp_path / "w.bin")
    write(tmp_path / "pointer", b"version https://git-lfs.github.com/spec/v1\n")
    link(tmp_path / "dangling", tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InvalidModelError, match=cause):
        load_model(model_at(tmp_path / "m", location, **extent))


def test_a_side_file_that_shrinks_after_loading(tmp_path):
    write(tmp_path / "w.bin")
    file = load_model(model_at(tmp_path / "m"))
    data = file.tensor(file.proto.graph.initializer[0])
    write(tmp_path / "w.bin", b"1234")
    with pytest.raises(InvalidModelError, match="w.bin"):
        data.read()


def test_a_model_in_memory_has_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = dense()
    write(tmp_path / "w.bin", externalise(model.graph.initializer[0], "w.bin"))
    with pytest.raises(InvalidModelError, match="Pass the model's path"):
        load_model(model)


@pytest.mark.parametrize("shape", [(24,), (4, 6), (2, 3, 4)])
@pytest.mark.parametrize("most_bytes", [1, 40, 96])
def test_a_large_tensor_is_read_in_pieces(tmp_path, shape, most_bytes):
    write(tmp_path / "w.bin", b"pad" + WEIGHT.tobytes())
    file = load_model(model_at(tmp_path / "m", offset=3))
    tensor = file.proto.graph.initializer[0]
    tensor.dims[:] = shape
    for turns in range(len(shape)):
        perm = tuple(np.roll(range(len(shape)), turns).tolist())
        expected = WEIGHT.reshape(shape).transpose(perm)
        pieces = list(file.tensor(tensor).transpose(perm).pieces(most_bytes))
        np.testing.assert_array_equal(np.concatenate(pieces), expected)
        assert all(len(piece) == 1 or piece.nbytes <= most_bytes for piece in pieces)
