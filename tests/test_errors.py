"""A bug is reported as its owner's, and never as a fault of the model."""

import logging
from pathlib import Path

import pytest

import onnx_import
from onnx_import.codegen import protocol
from onnx_import.errors import InternalError, PluginError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.softmax import Softmax
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.fuse import activations
from onnx_import.ir.passes.pipeline import run_passes
from tests.commands import model, run
from tests.harness import run_python, source_of
from tests.ir.passes.fusing import simplified

SILU = "(float[2] x) => (y) { s = Sigmoid(x) y = Mul(x, s) }"
BRANCH = """(float[2] x, bool c) => (y) {
    y = If(c) <then_branch = t () => (a) { a = Softmax(x) }, else_branch = e () => (b) { b = Neg(x) }>
}"""


def fail(*arguments, **keywords):
    raise KeyError("oops")


def assert_internal(graph, pattern):
    with pytest.raises(InternalError, match=f"{pattern}.*oops.*report") as caught:
        source_of(model(graph))
    assert isinstance(caught.value, onnx_import.OnnxImportError)
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize("method", ["fold", "infer"])
def test_a_bug_in_a_node_is_not_taken_for_a_branch_that_cannot_run(monkeypatch, method):
    monkeypatch.setattr(Softmax, method, fail)
    assert_internal(BRANCH, "Softmax node 'a': internal error in the builder")


def test_a_bug_in_an_emitter_names_the_node(monkeypatch):
    monkeypatch.setattr(protocol.Context, "tensor", fail)
    assert_internal(SILU, "Mul node 'y_node': internal error in the emitter")


def test_a_bug_in_a_rule_names_the_rule(monkeypatch):
    monkeypatch.setattr(activations, "Swish", fail)
    assert_internal(SILU, "the rule activations.silu, at Mul node 'y_node'")


def test_the_command_shows_a_traceback_only_in_the_debug_log(here, monkeypatch, caplog):
    monkeypatch.setattr("onnx_import.codegen.program.render", fail)
    caplog.set_level(logging.DEBUG, "onnx_import")
    result = run("convert", "net.onnx", "-o", "out")
    assert result.exit_code == 1
    assert "internal error" in result.stderr and "Traceback" not in result.stderr
    assert 'raise KeyError("oops")' in caplog.text


@pytest.mark.parametrize(
    "part, build, emit",
    [("builder", "{}[0]", "None"), ("emitter", "Own(x=raw.input(0))", "{}[0]")],
)
def test_a_bug_in_a_plugin_is_the_plugins(here, part, build, emit):
    Path("own.py").write_text(f"""from onnx_import.plugin import *
class Own(Node):
    x: Value
    def infer(self): return self.x.type
@builder("Op", domain="my")
def build(raw): return {build}
@implements(Own)
def emit(node, ctx): return {emit}""")
    pattern = rf"'y_node': the {part} of the plugin .*own.py.*KeyError.*line [68]"
    with pytest.raises(PluginError, match=pattern):
        source_of(model("(float[2] x) => (y) { y = my.Op(x) }"), plugins=["own.py"])


def test_the_debug_flag_tells_what_fused_and_why_not(here):
    graph = "(float[2] x) => (z, s) { s = Sigmoid(x) y = Mul(x, s) t = Sigmoid(y) z = Mul(y, t) }"
    Path("net.onnx").write_bytes(model(graph).SerializeToString())
    log = run_python("""import sys
sys.stderr = sys.stdout
from onnx_import.cli.commands import cli
cli("--debug convert net.onnx -o out".split())""")
    assert "activations.silu replaced Mul node 'z_node'" in log
    assert "silu declined Mul node 'y_node': 's' (float32 [2]) is also read" in log


def swap_nodes(graph):
    graph.nodes.reverse()


def repeat_a_node(graph):
    graph.nodes.append(graph.nodes[-1])


def change_a_type(graph):
    last = graph.nodes[-1]
    graph.outputs = [Value(TensorType(last.output.dtype, (3,)))]
    graph.nodes[-1] = Unary(op="Neg", x=last.x).attach(last.origin, graph.outputs)


@pytest.mark.parametrize("step", [swap_nodes, repeat_a_node, change_a_type])
def test_the_graph_check_names_the_pass_that_broke_the_graph(step):
    graph = simplified(model("(float[2] x) => (y) { a = Abs(x) y = Neg(a) }"))
    with pytest.raises(InternalError, match=f"the pass {step.__name__}: BrokenGraph"):
        run_passes(graph, [step])
