"""Check a rewrite's results against onnxruntime, and which nodes it leaves."""

import pytest

from onnx_import.codegen.lower import lower
from onnx_import.convert import prepare
from onnx_import.ir.passes import simplify
from onnx_import.ir.reader.build import build_graph
from onnx_import.options import Options
from tests.harness import Case, check


def simplified(model, fuse=True):
    graph = build_graph(prepare(model, Options()))
    simplify(graph, fuse=fuse)
    lower(graph, fuse=fuse)
    return graph


def kinds(case):
    nodes = simplified(case.proto()).walk()
    return [getattr(node, "op", type(node).__name__) for node in nodes]


def numbers(dtype="float", **values):
    """ONNX text that defines these constants. A list is a vector of int64."""
    return "\n".join(
        f"{name} = Constant<value=int64[{len(value)}] {{{str(value)[1:-1]}}}>()"
        if isinstance(value, list)
        else f"{name} = Constant<value={dtype} {{{value}}}>()"
        for name, value in values.items()
    )


def formula(name, body, x="float[N,3,4] x", outputs="y", constants=None, **options):
    text = f"({x}) => ({outputs}) {{ {numbers(**constants or {})}\n{body} }}"
    return Case(name, text, **options)


def scoped(case, **scopes):
    """Put the nodes in the module `m`, or where `scopes` says for their output."""
    model = case.proto()
    for node in model.graph.node:
        node.name = f"/{scopes.get(node.output[0], 'm')}/{node.output[0]}"
    return Case(**vars(case) | {"model": model})


def leaves(*pairs):
    """Parametrize a test over `case` and `expected`, the kinds of node that remain."""
    params = [pytest.param(case, text.split(), id=case.name) for case, text in pairs]
    return pytest.mark.parametrize("case, expected", params)


def assert_leaves(case, expected):
    found = kinds(case)
    assert found == expected, found
    check(case)


def assert_not_fused(case, *fused):
    assert not set(fused).intersection(kinds(case))
    check(case)
