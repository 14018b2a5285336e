import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import onnx
import pytest

from tests.tools.helpers import EXAMPLES, contents, mlp, replace_in, run

CONFIG = """
[tool.onnx-import]
out-dir = "generated"

[[tool.onnx-import.models]]
model = "net.onnx"

[[tool.onnx-import.models]]
model = "net.onnx"
name = "body"
class-name = "Body"
outputs = ["b"]
dims = { batch = 2 }
"""


@pytest.fixture
def project(here):
    Path("pyproject.toml").write_text(CONFIG)
    return here


def test_build_writes_what_convert_writes(project, monkeypatch):
    flags = "--name body --class-name Body --cut-output b --fix-dim batch=2".split()
    run("convert", "net.onnx", "-o", "converted", *flags)
    monkeypatch.chdir("converted")
    assert run("build", project).exit_code == 0
    assert len(os.listdir(project / "generated")) == 4
    for name in ("body.py", "body.safetensors"):
        assert (project / "generated" / name).read_bytes() == Path(name).read_bytes()


def test_current_files_are_left_alone(project):
    run("build")
    source = Path("generated/model.py")
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    before = contents(project)
    assert run("build").stdout.count("is current") == 2
    assert run("build", "--check").exit_code == 0
    assert contents(project) == before


@pytest.mark.parametrize(
    "change, shown",
    [
        (lambda: onnx.save(mlp(seed=1), "net.onnx"), "model.safetensors differs"),
        (lambda: replace_in(Path("pyproject.toml"), "Body", "Trunk"), "+class Trunk("),
        (lambda: os.remove("generated/body.py"), "body.py is missing"),
        (
            lambda: os.remove("generated/body.safetensors"),
            "body.safetensors is missing",
        ),
    ],
)
def test_check_shows_what_is_stale(project, change, shown):
    run("build")
    change()
    before = contents(project)
    result = run("build", "--check")
    assert result.exit_code == 1 and "Stale" in result.stderr
    assert shown in result.stdout
    assert contents(project) == before
    assert run("build").exit_code == run("build", "--check").exit_code == 0


def test_build_keeps_edits(project):
    run("build")
    replace_in(Path("generated/model.py"), "tanh", "sin")
    assert "has been edited" in run("build").stderr
    assert run("build", "--force").exit_code == run("build", "--check").exit_code == 0


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("class-name", "class_name", "model 2: unknown key 'class_name'. Did you mean"),
        ("out-dir", "outdir", "Did you mean 'out-dir'"),
        ("import.models", "import.model", "Did you mean 'models'"),
        ("onnx-import", "onnx_import", "no [tool.onnx-import]"),
        ('out-dir = "generated"', "", "model 1: out-dir must be given"),
        ('name = "body"', "", "also writes model.py"),
        ("batch = 2", 'batch = "2"', "whole number"),
        ('["b"]', '["b"', "not valid TOML"),
        ('"net.onnx"', '"nett.onnx"', "nett.onnx"),
    ],
)
def test_wrong_settings_are_named(project, old, new, message):
    replace_in(Path("pyproject.toml"), old, new)
    result = run("build")
    assert result.exit_code == 1 and message in result.stderr
    assert not Path("generated").exists()


BUILD_SCRIPT = """
import importlib, sys
sys.modules["torch"] = sys.modules["safetensors"] = None
backend, step, folder = sys.argv[1:]
getattr(importlib.import_module(backend), step)(folder)
"""
RUN_SCRIPT = """
import runpy, sys
sys.modules["onnx"] = sys.modules["onnx_import"] = None
runpy.run_module("digit_reader")
"""


def python(script, *arguments, cwd, path=()):
    paths = os.pathsep.join(map(str, path))
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def plugin_metadata(folder):
    """The entry point of pyproject.toml, so that the test needs no installation."""
    project = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())["project"]
    info = folder / "onnx_import-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: onnx-import\nVersion: 0\n")
    ((name, module),) = project["entry-points"]["hatch"].items()
    (info / "entry_points.txt").write_text(f"[hatch]\n{name} = {module}\n")
    return folder


@pytest.mark.parametrize("backend", ["hatchling.build", "setuptools.build_meta"])
def test_the_example_package_from_sdist_to_use(tmp_path, backend):
    source = shutil.copytree(EXAMPLES / "package", tmp_path / "package")
    if backend.startswith("setuptools"):
        replace_in(
            source / "pyproject.toml",
            "[tool.hatch.build.hooks.onnx-import]",
            '[tool.setuptools.cmdclass]\nbuild_py = "onnx_import.build.setuptools.BuildPy"',
        )
    path = [EXAMPLES.parent, plugin_metadata(tmp_path / "site")]

    python(BUILD_SCRIPT, backend, "build_sdist", tmp_path, cwd=source, path=path)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        sdist.extractall(tmp_path / "sdist", filter="data")
    (unpacked,) = (tmp_path / "sdist").iterdir()
    python(BUILD_SCRIPT, backend, "build_wheel", tmp_path, cwd=unpacked, path=path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if name.endswith(".onnx")]
        wheel.extractall(tmp_path / "installed")

    assert "This is a 7." in python(RUN_SCRIPT, cwd=tmp_path / "installed")
