"""Plugins and stubs, as options of one conversion."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import onnx_import
from onnx_import.errors import OptionError, UnsupportedError
from onnx_import.output import import_source
from tests.commands import EXAMPLES, model, replace_in, run
from tests.harness import run_python, snapshot_of, source_of

PLUGIN, CAPPED = EXAMPLES / "plugin/my_ops.py", EXAMPLES / "plugin/capped.onnxtxt"
X = torch.tensor([[-1.0, 0.5, 2.0, 9.0]])
Y = 5 * torch.tanh(X.relu() ** 2 / 5)
HEADER = """from onnx_import.plugin import *
from onnx_import.plugin import F, torch
class Same(Node):
    x: Value
    def infer(self): return self.x.type
@builder("Op", domain="my")
def op(raw): return Same(x=raw.input(0))
@implements(Same)
def op(node, ctx): return copied(target)(ctx.tensor(node.x))
"""


def convert_with(text, graph="(float[1,4] x) => (y) { y = my.Op(x) }"):
    Path("own.py").write_text(text)
    return onnx_import.load(model(graph), plugins=["own.py"])


def test_the_example_is_right_and_is_the_one_in_the_docs():
    torch.testing.assert_close(onnx_import.load(CAPPED, plugins=[PLUGIN])(X), Y)
    docs = (EXAMPLES.parent / "docs/plugins.md").read_text()
    assert PLUGIN.read_text() in docs
    stubbed = source_of(CAPPED, stub_unknown=True)
    assert stubbed[stubbed.index("def squared") : stubbed.index("\n\nclass")] in docs


def test_a_plugin_needs_no_torch():
    code = f"""import sys, onnx_import, tempfile
onnx_import.generate({str(CAPPED)!r}, tempfile.mkdtemp(), plugins=[{str(PLUGIN)!r}])
print("torch" in sys.modules)"""
    assert run_python(code) == "False\n"


def test_nothing_leaks_into_later_conversions(monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN.parent)
    for options in 2 * [{"plugins": ["my_ops"]}, {"stub_unknown": True}]:
        assert "def soft_cap" in source_of(CAPPED, **options)
        with pytest.raises(UnsupportedError, match="SoftCap"):
            source_of(CAPPED)


def test_a_plugin_may_replace_a_standard_operator_and_build_on_it(here):
    text = """from onnx_import.plugin import builder
@builder("Relu")
def relu(raw): return raw.op("Neg", raw.op("Relu", raw.input(0)))"""
    graph = "(float[1,4] x) => (y) { y = Relu(x) }"
    assert convert_with(text, graph)(X).equal(-X.relu())
    assert onnx_import.load(model(graph))(X).equal(X.relu())


def test_a_copy_brings_along_what_it_uses(here):
    text = "import math\nSCALE = math.pi\ndef scaled(x): return F.relu(x) * SCALE\n"
    module = convert_with(f"{HEADER}{text}def target(x): return scaled(x) + 1")
    torch.testing.assert_close(module(X), X.relu() * np.pi + 1)


def test_a_copied_class_holds_weights(here):
    text = """import torch
from onnx_import import plugin
class Scale(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(size))
    def forward(self, x): return x * self.weight
class Scaled(plugin.Node):
    x: plugin.Value
    w: plugin.Value
    def infer(self): return self.x.type
@plugin.builder("Op", domain="my")
def read(raw): return Scaled(x=raw.input(0), w=raw.input(1))
@plugin.implements(Scaled)
def write(node, ctx):
    return ctx.layer(plugin.copied(Scale)(4), weight=node.w)(ctx.tensor(node.x))"""
    graph = "(float[1,4] x) => (y) <float[4] w = {1, 2, 3, 4}> { y = my.Op(x, w) }"
    module = convert_with(text, graph)
    assert module(X).equal(X * torch.arange(1, 5)) and len([*module.parameters()]) == 1


@pytest.mark.parametrize(
    "text, message",
    [
        ("x = 1", "registers no operator"),
        ("def broken(", "does not load: SyntaxError"),
        (
            "x = 1\nimport absent",
            r"No module named 'absent'\n.*own.py:2: import absent",
        ),
        (HEADER + "target = lambda x: x", "top level"),
        (HEADER + "if True: K = 2\ndef target(x): return K * x", "target uses K"),
        (HEADER + "def hardmax(x): return x\ntarget = hardmax", "two different"),
    ],
)
def test_bad_plugins_are_refused(here, text, message):
    with pytest.raises(OptionError, match=message):
        convert_with(text, "(float[1,4] x) => (y) { h = my.Op(x) y = Hardmax(h) }")


@pytest.mark.parametrize(
    "name, message", [("absent.py", "does not exist"), ("absent.ops", "ending in .py")]
)
def test_missing_plugins_are_refused(here, name, message):
    result = run("convert", "net.onnx", "-o", "out", "--plugin", name)
    assert result.exit_code == 1 and message in result.stderr


def test_every_command_takes_plugins(here):
    shutil.copytree(PLUGIN.parent, here, dirs_exist_ok=True)
    flags = ["--plugin", PLUGIN.name, "--shape", "x=n,4"]
    summary = json.loads(run("inspect", CAPPED.name, "--json", *flags).stdout)
    assert summary["unsupported"] == [] and summary["error"] is None
    printed = run("convert", CAPPED.name, "-o", "out", *flags).stdout
    assert "verify capped.onnxtxt out --plugin my_ops.py" in printed
    Path("data").mkdir()
    for name, tensor in (("input", X), ("output", Y)):
        proto = onnx.numpy_helper.from_array(tensor.numpy())
        onnx.save_tensor(proto, f"data/{name}_0.pb")
    assert (
        run("verify", CAPPED.name, "out", "--inputs", "data", *flags[:2]).exit_code == 0
    )
    Path("pyproject.toml").write_text(
        '[[tool.onnx-import.models]]\nmodel = "capped.onnxtxt"\nout-dir = "built"\n'
        'plugins = ["my_ops.py"]'
    )
    assert run("build").exit_code == run("build", "--check").exit_code == 0
    replace_in(here / PLUGIN.name, "torch.tanh", "torch.erf")
    assert run("build", "--check").exit_code == 1


def test_a_stub_raises_until_it_is_filled_in(here):
    assert "TODO" in run("convert", CAPPED, "-o", "out", "--stub-unknown").stdout
    source = here / "out/model.py"
    with pytest.raises(NotImplementedError, match="SquaredRelu"):
        import_source(source).Model.from_pretrained()(X)
    for operator, body in (
        ("SquaredRelu", "x.relu() ** 2"),
        ("SoftCap", "limit * torch.tanh(x / limit)"),
    ):
        stub = f'raise NotImplementedError("{operator} (domain com.example, opset 1)")'
        replace_in(source, stub, f"return {body}")
    torch.testing.assert_close(import_source(source).Model.from_pretrained()(X), Y)


def test_stub_signatures(snapshot):
    proto = model(
        """(float[N,4] x, bool c) => (int64[7] ids, y, n) {
            a = my.Mix<alpha=0.1, sizes=[1, 2], lambda="it's">(x)
            b = my.Mix<alpha=2.0, table=float[2] {1, 2}>(a, x)
            scores, ids = my.Hardmax(b, , x)
            y = If(c) <
                then_branch = t () => (double[2] u) { u = my.Widen(scores) },
                else_branch = e () => (v) { v = Cast<to=11>(x) }>
            n = Shape(ids)
        }"""
    )
    assert snapshot_of(proto, stub_unknown=True) == snapshot


def test_a_stub_keeps_text_as_text():
    proto = model('(float[1,4] x) => (y) { y = my.Op<a="b">(x) }')
    proto.graph.node[0].op_type = text = '"""\nraise SystemExit'
    proto.graph.node[0].attribute[0].name = text
    with pytest.raises(NotImplementedError) as raised:
        onnx_import.load(proto, stub_unknown=True)(X)
    assert str(raised.value).startswith(text)


def test_a_stub_refuses_a_subgraph():
    proto = model(
        "(float x) => (y) { y = my.Op<body = g () => (u) { u = Neg(x) }>(x) }"
    )
    with pytest.raises(UnsupportedError, match="needs a plugin"):
        source_of(proto, stub_unknown=True)
