"""Every operator that onnxruntime runs on a CPU is translated, or declined with a reason.

The kernels differ between machines, so the table may hold more than this one has.
"""

import pytest
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

from onnx_import.errors import UnsupportedError
from onnx_import.ir.reader.declined import ANY, DECLINED, declined_because
from onnx_import.ir.reader.registry import find_operator, registrations
from tests.harness import parse, source_of


def test_each_cpu_kernel_is_translated_or_declined():
    kernels = {
        (kernel.domain, kernel.op_name, kernel.version_range[0])
        for kernel in get_all_opkernel_def()
        if kernel.provider == "CPUExecutionProvider"
    }
    assert ("", "Relu", 14) in kernels
    forgotten = [
        (domain, op_type, opset)
        for domain, op_type, opset in sorted(kernels)
        if not (
            find_operator(domain, op_type, opset) or declined_because(domain, op_type)
        )
    ]
    assert not forgotten


def test_no_operator_is_both():
    assert not [key for key in registrations() if declined_because(*key)]


def test_each_declined_operator_is_onnxruntimes():
    schemas = get_all_operator_schema()
    known = {(s.domain, name) for s in schemas for name in (s.name, ANY)}
    assert not DECLINED.keys() - known


@pytest.mark.parametrize(("domain", "op_type"), DECLINED)
def test_the_refusal_gives_the_reason(domain, op_type):
    model = parse("(float x) => (y) { y = Conv(x) }")
    model.graph.node[0].domain = domain
    if op_type != ANY:
        model.graph.node[0].op_type = op_type
    with pytest.raises(UnsupportedError) as refusal:
        source_of(model)
    assert DECLINED[domain, op_type] in str(refusal.value)
