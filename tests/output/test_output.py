import errno
import json
import os
import pickle
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import onnx_import
from onnx_import.codegen.translation import StoredTensor, Translation
from onnx_import.errors import OutputError, UnsupportedError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.options import Options
from onnx_import.output import import_source, write_output
from onnx_import.output.source import recorded_options
from onnx_import.output.weights import CODES
from tests.commands import EXAMPLES, contents, mlp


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


@pytest.mark.parametrize("dtype", CODES, ids=str)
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
    data = TensorData.of(np.zeros((2, 3), np.float32)).at("graph", "w").transpose()
    with safe_open(write_output(translation(w=data), tmp_path, "m").weights, "pt") as f:
        metadata = f.metadata()
    assert metadata["onnx_import.format_version"] == "2"
    assert json.loads(metadata["onnx_import.tensors"]) == {
        "w": {
            "onnx_name": "onnx::w",
            "transforms": ["transpose(1, 0)"],
            "sources": [
                {
                    "path": "graph",
                    "name": "w",
                    "dtype": "float32",
                    "shape": [2, 3],
                    "reader": None,
                    "steps": [{"step": "Permute", "perm": [1, 0]}],
                }
            ],
        }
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


def while_writing(action, value=3):
    """A translation that runs `action` when its weights are being written."""

    def read():
        action()
        return np.full(6, value, np.float32)

    return translation(f"VALUE = {value}\n", w=TensorData(DType.FLOAT32, (6,), read))


@pytest.mark.parametrize("change", WORK)
def test_work_saved_during_a_conversion_is_kept(tmp_path, written, change):
    os.utime(written.weights, (0, 0))
    saved = []

    def save():
        WORK[change](*written)
        saved.extend(path.read_bytes() for path in written)

    with pytest.raises(OutputError, match="changed during the conversion"):
        write_output(while_writing(save), tmp_path, "model")
    assert contents(tmp_path) == dict(zip(written, saved))


def test_a_file_made_during_a_conversion_is_kept(tmp_path):
    source = tmp_path / "model.py"
    with pytest.raises(OutputError, match="changed during the conversion"):
        write_output(
            while_writing(lambda: source.write_text("mine")), tmp_path, "model"
        )
    assert contents(tmp_path) == {source: b"mine"}


@pytest.mark.parametrize("force", [False, True])
def test_conversions_into_one_folder_take_turns(tmp_path, force):
    writing = threading.Lock()

    def alone():
        assert writing.acquire(blocking=False)
        threading.Event().wait(0.01)
        writing.release()

    def convert(value):
        return write_output(while_writing(alone, value), tmp_path, "m", force=force)

    with ThreadPoolExecutor(4) as pool:
        ((source, weights),) = set(pool.map(convert, range(12)))
    assert load_file(weights)["w"].tolist() == [import_source(source).VALUE] * 6
    assert sorted(os.listdir(tmp_path)) == ["m.py", "m.safetensors"]


KILLED_AFTER_ONE_FILE = """
import os, sys
from onnx_import.output import write_output
from onnx_import.codegen.translation import Translation

def replace_and_die(old, new, replace=os.replace):
    replace(old, new)
    if os.path.dirname(new) == sys.argv[1] and "keys" not in str(new):
        os._exit(9)

os.replace = replace_and_die
write_output(Translation("VALUE = 9\\n", ()), sys.argv[1], "model")
"""


def test_a_killed_run_leaves_no_mixed_pair_and_is_cleared_away(tmp_path, written):
    command = [sys.executable, "-c", KILLED_AFTER_ONE_FILE, tmp_path]
    assert subprocess.run(command, cwd=EXAMPLES.parent).returncode == 9
    assert import_source(written.source).VALUE == 9 and not written.weights.exists()
    (tmp_path / ".onnx-import-x1y2z3_0").mkdir()
    (tmp_path / ".onnx-import-notes").mkdir()
    write_output(NEWER, tmp_path, "model")
    kept = [".onnx-import-notes", "model.py", "model.safetensors"]
    assert sorted(n for n in os.listdir(tmp_path) if "keys" not in n) == kept


def test_a_loaded_model_is_independent_of_its_file(tmp_path):
    source = onnx_import.generate(mlp(), tmp_path)
    other = onnx_import.generate(mlp(seed=1), tmp_path, name="other")
    model, x = import_source(source).Model.from_pretrained(), torch.ones(1, 4)
    before = model(x)
    shutil.copyfile(*(path.with_suffix(".safetensors") for path in (other, source)))
    assert torch.equal(model(x), before)
    assert not torch.equal(type(model).from_pretrained()(x), before)
    assert {weight.data_ptr() % 64 for weight in model.parameters()} == {0}


def test_the_generated_file_names_the_safetensors_that_it_needs(tmp_path):
    settings = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())
    source = onnx_import.generate(mlp(), tmp_path).read_text()
    (needed,) = re.findall(r"safetensors>=\S+", source)
    assert needed in settings["project"]["optional-dependencies"]["torch"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_load_keeps_no_mapping_that_would_stop_windows_deleting(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model = onnx_import.load(mlp())
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()
    assert model(torch.ones(1, 4)).isfinite().all() and not os.listdir(tmp_path)


def test_files_are_staged_with_the_access_of_their_folder(tmp_path):
    def compare():
        (staging,) = filter(Path.is_dir, (tmp_path / "out").iterdir())
        assert staging.stat().st_mode == staging.parent.stat().st_mode

    write_output(while_writing(compare), tmp_path / "out", "model")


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
