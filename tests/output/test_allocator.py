"""A loaded model reuses the memory of its activations from one call to the next."""

import platform

import pytest

import onnx_import
from tests.harness import Case, run_python, source_of

COUNT_FAULTS = """
import resource, torch
from model import Model
torch.set_grad_enabled(False)
model, x = Model.from_pretrained(), torch.ones(1024, 256)
for _ in range(20):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    model(x)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


def branches(width):
    """Several results of one size, which are all freed at the end of a call."""
    text = """(float[N,256] x) => (y) {
        h = MatMul(x, w) a = Tanh(h) b = Sin(h) c = Cos(h) d = Mul(a, b) e = Mul(c, a)
        f = Sum(d, e, b, c, h) y = ReduceMax(f)
    }"""
    return Case("", text, weights={"w": (256, width)}).proto()


@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or platform.machine() != "x86_64",
    reason="torch has another allocator",
)
def test_later_calls_fault_in_no_pages(tmp_path):
    onnx_import.generate(branches(512), tmp_path)
    faults = run_python(COUNT_FAULTS, PYTHONPATH=str(tmp_path)).split()
    assert sorted(map(int, faults))[10] < 100  # one result takes 512 pages


def test_the_block_comes_before_loading_leaves_a_hole_in_the_heap():
    """A block from such a hole would teach glibc nothing."""
    source = source_of(branches(512))
    assert source.index("UntypedStorage") < source.index("cls()")


def test_a_tiny_model_is_spared_the_line():
    assert "UntypedStorage" not in source_of(branches(8))
