from __future__ import annotations

import builtins
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import black

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import annotation
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.annotations import NONE, Annotation, returned, union
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.namespace import Namespace, identifier, snake_case
from onnx_import.codegen.python.symbols import IMPORTS
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.rare.stub import Stub


class _Function(NamedTuple):
    name: Expr
    keywords: dict[str, str]  # by attribute name


_MODE = black.Mode({black.TargetVersion.PY311})
_functions: WeakKeyDictionary[Context, dict[Stub, _Function]] = WeakKeyDictionary()


@implements(Stub)
def stub(node: Stub, ctx: Context) -> Expr | Sequence[Expr]:
    if ctx not in _functions:
        _functions[ctx] = _plan(ctx)
    function = _functions[ctx][node]
    keywords = {
        function.keywords[key]: ctx.tensor(item) if isinstance(item, Value) else item
        for key, item in zip(node.keywords, node.arguments)
    }
    call = function.name(*map(ctx.optional, node.operands), **keywords)
    return call if len(node.outputs) == 1 else ctx.unpack(call, len(node.outputs))


def _plan(ctx: Context) -> dict[Stub, _Function]:
    """One function for all the nodes of an operator that give as many outputs."""
    groups = defaultdict(list)
    for node in ctx.graph.walk():
        if isinstance(node, Stub):
            groups[node.domain, node.op_type, node.opset, len(node.types)].append(node)
    names = Namespace([*IMPORTS, *dir(builtins), "self"])
    functions = {}
    for nodes in groups.values():
        name = identifier(snake_case(nodes[0].op_type), "operator")
        is_taken = helpers.is_defined(name) or name in names.taken
        function = _function(names.claim(f"custom_{name}" if is_taken else name), nodes)
        functions.update(dict.fromkeys(nodes, function))
    return functions


def _function(name: str, nodes: Sequence[Stub]) -> _Function:
    parameters, keywords = _parameters(nodes)
    first = nodes[0]
    results = [annotation(type) for type in first.types]
    returns = returned(results)
    operator = (
        f"{first.op_type} (domain {first.domain or 'ai.onnx'}, opset {first.opset})"
    )
    if reasons := dict.fromkeys(node.reason for node in nodes if node.reason):
        operator += f": {'; '.join(reasons)}"
    lines = [
        f"def {name}({', '.join(parameters)}) -> {returns}:",
        "    # TODO: write this operator. It must return:",
        *(f"    # - {_promise(nodes, index)}" for index in range(len(results))),
        f"    raise NotImplementedError({operator!r})",
    ]
    source = black.format_str("\n".join(lines), mode=_MODE).rstrip()
    imports = [IMPORTS[key] for key in re.findall(r"(?<=[ \[])(Tensor|np)\b", lines[0])]
    helper = helpers.Helper(name, source, imports=tuple(imports))
    return _Function(helpers.HelperName(helper), keywords)


def _parameters(nodes: Sequence[Stub]) -> tuple[list[str], dict[str, str]]:
    """What some nodes leave out defaults to None."""
    names, parameters = Namespace(["Tensor", "np"]), []
    counts = [len(node.operands) for node in nodes]
    for index in range(max(counts)):
        given = [v for node in nodes for v in node.operands[index : index + 1] if v]
        kinds = [annotation(value.type) for value in given]
        name = names.claim("x" if max(counts) == 1 else f"x{index}")
        parameters.append(_parameter(name, kinds, len(nodes), index >= min(counts)))
    attributes = defaultdict(list)
    for node in nodes:
        for key, item in zip(node.keywords, node.arguments):
            is_value = isinstance(item, Value)
            attributes[key].append(
                annotation(item.type) if is_value else Annotation(type(item).__name__)
            )
    keywords = {key: names.claim(identifier(key)) for key in attributes}
    if attributes:
        parameters.append("*")
    parameters += [
        _parameter(keywords[key], kinds, len(nodes), len(kinds) < len(nodes))
        for key, kinds in attributes.items()
    ]
    return parameters, keywords


def _parameter(name: str, kinds: list[Annotation], uses: int, has_default: bool) -> str:
    text = f"{name}: {union(kinds if len(kinds) == uses else [*kinds, NONE])}"
    return f"{text} = None" if has_default else text


def _promise(nodes: Sequence[Stub], index: int) -> str:
    types = (node.types[index] for node in nodes)
    texts = (str(t).replace(" of unknown rank", "") for t in types)
    text = " or ".join(dict.fromkeys(texts))
    if any(node.assumed[index] for node in nodes):
        return f"{text} (an assumption: the file gives no type)"
    return text
