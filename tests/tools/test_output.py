import errno
import json
import os
import pickle
import stat

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from onnx_import.errors import OutputError, UnsupportedError
from onnx_import.ir.data import TensorData
from onnx_import.ir.dtypes import DType
from onnx_import.options import Options
from onnx_import.output import import_source, write_output
from onnx_import.output.source import recorded_options
from onnx_import.output.weights import _CODES
from onnx_import.translation import StoredTensor, Translation
from tests.tools.helpers import contents


def translation(source="VALUE = 1\n", **tensors):
    tensors = tensors or {"w": np.arange(6, dtype=np.float32)}
    return Translation(
        source,
        tuple(
            StoredTensor(
                key,
                f"onnx::{key}",
                t if isinstance(t, TensorData) else TensorData.of(t),
            )
            for key, t in tensors.items()
        ),
    )


NEWER = translation("VALUE = 2\n", w=np.ones(6, np.float32))


@pytest.fixture
def written(tmp_path):
    return write_output(translation(), tmp_path, "model")


@pytest.mark.parametrize("dtype", _CODES, ids=str)
def test_every_type_loads_in_torch(tmp_path, dtype):
    values = np.array([[1, 2, 4], [8, 16, 32]]).astype(dtype.numpy).T
    loaded = load_file(write_output(translation(w=values), tmp_path, "m").weights)["w"]
    assert str(loaded.dtype) == f"torch.{dtype.numpy.name}"
    assert loaded.to(torch.complex128).tolist() == values.astype(complex).tolist()


def test_any_layout_keeps_its_values(tmp_path):
    big = np.random.default_rng(0).random((700, 901), dtype=np.float32)
    arrays = {
        "odd": np.arange(3, dtype=np.int8),
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 3), np.float32),
        "plain": big,
        "transposed": big.T,
        "reversed": big[::-1, ::-2].T,
        "permuted": big.reshape(7, 100, 901).transpose(2, 0, 1),
        "broadcast": np.broadcast_to(np.int64(7), (4, 4)),
    }
    loaded = load_file(write_output(translation(**arrays), tmp_path, "m").weights)
    for key, array in arrays.items():
        np.testing.assert_array_equal(loaded[key].numpy(), array, strict=True)


def test_data_is_aligned(tmp_path):
    both = translation(odd=np.zeros(3, np.int8), even=np.zeros(32, np.float32))
    data = write_output(both, tmp_path, "m").weights.read_bytes()
    length = int.from_bytes(data[:8], "little")
    start, _ = json.loads(data[8 : 8 + length])["even"]["data_offsets"]
    assert (8 + length + start) % 64 == 0


def test_metadata_tells_where_each_tensor_came_from(tmp_path):
    data = TensorData.of(np.zeros((2, 3), np.float32)).transpose()
    with safe_open(write_output(translation(w=data), tmp_path, "m").weights, "pt") as f:
        metadata = f.metadata()
    assert metadata["onnx_import.format_version"] == "1"
    assert json.loads(metadata["onnx_import.tensors"]) == {
        "w": {"onnx_name": "onnx::w", "transforms": ["transpose(1, 0)"]}
    }


def test_type_without_a_safetensors_form_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="onnx::w.*complex128"):
        write_output(translation(w=np.zeros(2, complex)), tmp_path / "a" / "b", "m")
    assert not list(tmp_path.iterdir())


def test_two_ordinary_files(tmp_path, written):
    import_source(written.source)
    assert sorted(os.listdir(tmp_path)) == ["model.py", "model.safetensors"]
    (tmp_path / "ordinary").touch()
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}) == 1


HARMLESS = {
    "untouched": lambda source, weights: None,
    "crlf": lambda source, _: source.write_bytes(
        source.read_bytes().replace(b"\n", b"\r\n")
    ),
    "no_source": lambda source, _: source.unlink(),
    "no_weights": lambda _, weights: weights.unlink(),
}
WORK = {
    "edited": lambda source, _: source.write_text(source.read_text() + "# mine\n"),
    "foreign": lambda source, _: source.write_bytes(b"\xff mine"),
    "saved": lambda _, weights: save_file({"w": torch.ones(6)}, weights),
    "patched": lambda _, weights: weights.write_bytes(weights.read_bytes()[:-1] + b"!"),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_regenerating_needs_no_flag(tmp_path, written, change):
    HARMLESS[change](*written)
    write_output(NEWER, tmp_path, "model")
    assert import_source(written.source).VALUE == 2
    assert load_file(written.weights)["w"].tolist() == [1] * 6


@pytest.mark.parametrize("change", WORK)
def test_the_users_work_needs_force(tmp_path, written, change):
    WORK[change](*written)
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="--force"):
        write_output(NEWER, tmp_path, "model")
    assert contents(tmp_path) == before
    write_output(NEWER, tmp_path, "model", force=True)
    assert import_source(written.source).VALUE == 2


def test_inputs_are_never_replaced(tmp_path):
    data = tmp_path / "model.safetensors"
    data.write_bytes(b"external data")
    with pytest.raises(OutputError, match="part of the model"):
        write_output(NEWER, tmp_path, "model", force=True, protected=[data])
    assert contents(tmp_path) == {data: b"external data"}


@pytest.mark.parametrize(
    "error, raised",
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), OutputError),
    ],
)
def test_failure_while_writing_keeps_earlier_output(tmp_path, written, error, raised):
    def fail():
        raise error

    before = contents(tmp_path)
    with pytest.raises(raised):
        failing = translation(w=TensorData(DType.FLOAT32, (2,), fail))
        write_output(failing, tmp_path, "model")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("step", range(4))
def test_interrupt_while_swapping_keeps_earlier_output(
    tmp_path, written, monkeypatch, step
):
    before, replace, steps = contents(tmp_path), os.replace, iter(range(99))

    def interrupted(old, new):
        replace(old, new)
        if next(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_output(NEWER, tmp_path, "model")
    assert contents(tmp_path) == before


def test_options_are_recorded_as_text(tmp_path):
    rename = {"encoding:utf-16": "x\nVALUE = 3"}
    options = Options(name="net", flat=True, rename=rename, shapes={"x": ["n", 3]})
    source = write_output(translation(), tmp_path, "net", options=options).source
    assert recorded_options(source) == options
    scope = {}
    exec(source.read_bytes(), scope)
    assert scope["VALUE"] == 1


def test_imported_classes_can_be_pickled(tmp_path):
    source = write_output(translation("class A:\n    pass\n"), tmp_path, "m").source
    first, second = import_source(source), import_source(source)
    assert type(pickle.loads(pickle.dumps(first.A()))) is first.A is not second.A
