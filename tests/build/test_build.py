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

from onnx_import.build.hatch import BuildHook
from tests.commands import EXAMPLES, contents, mlp, model, replace_in, run

PROJECT = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())["project"]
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
backend, step, folder, *settings = sys.argv[1:]
settings = dict(setting.split("=") for setting in settings)
getattr(importlib.import_module(backend), step)(folder, settings)
"""
RUN_SCRIPT = """
import runpy, sys
sys.modules["onnx"] = sys.modules["onnx_import"] = None
runpy.run_module("digit_reader")
"""


def python(script, *arguments, cwd, path=()):
    paths = os.pathsep.join(map(str, path))
    return subprocess.run(
        [sys.executable, "-c", script, *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )


def plugin_metadata(folder):
    """The entry point of pyproject.toml, so that the test needs no installation."""
    info = folder / "onnx_import-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: onnx-import\nVersion: 0\n")
    ((name, module),) = PROJECT["entry-points"]["hatch"].items()
    (info / "entry_points.txt").write_text(f"[hatch]\n{name} = {module}\n")
    return folder


HATCH, SETUPTOOLS = "hatchling.build", "setuptools.build_meta"
HATCH_HOOK = "[tool.hatch.build.hooks.onnx-import]"
HOOKS = {
    HATCH: HATCH_HOOK,
    SETUPTOOLS: '[tool.setuptools.cmdclass]\nbuild_py = "onnx_import.build.setuptools.BuildPy"',
}


class Package:
    """A copy of the example package, and real builds of it into `dist`."""

    def __init__(self, tmp_path, backend, settings=""):
        self.root = shutil.copytree(EXAMPLES / "package", tmp_path / "package")
        self.dist = tmp_path / "dist"
        self._backend = backend
        self._path = [EXAMPLES.parent, plugin_metadata(tmp_path / "site")]
        self.configure(HATCH_HOOK, f"{HOOKS[backend]}\n{settings}")

    def configure(self, old, new):
        replace_in(self.root / "pyproject.toml", old, new)

    def attempt(self, step, *settings):
        arguments = [self._backend, f"build_{step}", self.dist, *settings]
        return python(BUILD_SCRIPT, *arguments, cwd=self.root, path=self._path)

    def build(self, step, *settings):
        result = self.attempt(step, *settings)
        assert result.returncode == 0, result.stderr

    def sdist(self):
        self.build("sdist")
        return tarfile.open(next(self.dist.glob("*.tar.gz")))


@pytest.mark.parametrize("backend", HOOKS)
def test_the_example_package_from_sdist_to_use(tmp_path, backend):
    package = Package(tmp_path, backend)
    with package.sdist() as sdist:
        sdist.extractall(tmp_path / "sdist", filter="data")
    (package.root,) = (tmp_path / "sdist").iterdir()
    package.build("wheel")
    with zipfile.ZipFile(next(package.dist.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if name.endswith(".onnx")]
        wheel.extractall(tmp_path / "installed")

    result = python(RUN_SCRIPT, cwd=tmp_path / "installed")
    assert "This is a 7." in result.stdout, result.stderr


@pytest.mark.parametrize(
    "selection",
    ['packages = ["src/digit_reader"]', 'only-include = ["src"]', 'include = ["*"]'],
)
def test_the_sdist_holds_the_model_once_whatever_is_selected(tmp_path, selection):
    package = Package(tmp_path, HATCH, f"[tool.hatch.build.targets.sdist]\n{selection}")
    with package.sdist() as sdist:
        assert sdist.getnames().count("digit_reader-1.0.0/models/digits.onnx") == 1


@pytest.mark.parametrize(
    "backend, out_dir",
    [(HATCH, "generated"), (HATCH, "../outside"), (SETUPTOOLS, "generated")],
)
def test_no_wheel_is_built_without_its_model(tmp_path, backend, out_dir):
    package = Package(tmp_path, backend)
    package.configure('"src/digit_reader"', f'"{out_dir}"')
    result = package.attempt("wheel")
    assert result.returncode == 1 and "none of the project's packages" in result.stderr
    assert not list(package.dist.glob("*.whl"))


def test_a_strict_editable_install_has_the_weights(tmp_path):
    package = Package(tmp_path, SETUPTOOLS)
    package.build("editable", "editable-mode=strict")
    (linked,) = package.root.glob("build/__editable__*/digit_reader")
    for name in ("network.py", "network.safetensors"):
        assert (linked / name).samefile(package.root / "src/digit_reader" / name)


@pytest.mark.parametrize(
    "backend, step",
    [(HATCH, "wheel"), (SETUPTOOLS, "wheel"), (SETUPTOOLS, "editable")],
)
def test_a_refused_model_ends_the_build_with_the_reason(tmp_path, backend, step):
    package = Package(tmp_path, backend)
    unknown = model("(float[2] x) => (float[2] y) { y = my.Mystery(x) }")
    onnx.save(unknown, package.root / "models/digits.onnx")
    result = package.attempt(step)
    assert result.returncode == 1
    assert "Mystery" in result.stderr and "Traceback" not in result.stderr


def test_hatchling_asks_for_the_hub_extra_if_a_model_needs_it(tmp_path):
    package = Package(tmp_path, HATCH)

    def required():
        root = str(package.root)
        return BuildHook(root, {}, None, None, "dist", "wheel").dependencies()

    assert required() == []
    package.configure('"models/', '"hf://me/net/')
    assert required() == PROJECT["optional-dependencies"]["hub"]


def test_no_path_needs_to_be_on_the_current_drive(project, monkeypatch):
    def relpath(*paths):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    Path("elsewhere").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("elsewhere")
        patch.setattr(os.path, "relpath", relpath)
        stale, built = run("build", "--check", project), run("build", project)
    assert f"{project / 'generated/model.py'} is missing" in stale.stdout
    assert built.exit_code == 0
