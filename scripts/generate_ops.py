"""Write onnx_import/ops/_generated.py from the schemas of the installed onnx."""

from __future__ import annotations

import keyword
import re
import textwrap
from pathlib import Path
from typing import Any

import black
from onnx import defs, helper

from onnx_import.codegen.python.namespace import snake_case
from onnx_import.ir.reader.raw import shortest

TARGET = Path(__file__).parents[1] / "onnx_import/ops/_generated.py"
DOMAINS = ("", "ai.onnx.ml")
Option = defs.OpSchema.FormalParameterOption
# Where splitting at capitals gives a name that nobody would write.
SPELLINGS = {
    "Col2Im": "col2im",
    "GeGLU": "geglu",
    "IsNaN": "is_nan",
    "PRelu": "prelu",
    "SwiGLU": "swiglu",
}
ANNOTATIONS = {
    "INT": "int",
    "FLOAT": "float",
    "STRING": "str",
    "INTS": "Sequence[int]",
    "FLOATS": "Sequence[float]",
    "STRINGS": "Sequence[str]",
    "TENSOR": "Operand | onnx.TensorProto",
    "SPARSE_TENSOR": "onnx.SparseTensorProto",
    "TYPE_PROTO": "onnx.TypeProto",
}
HEADER = '''\
"""One function for each operator. Written by scripts/generate_ops.py: do not edit.

The docstrings quote ONNX's schemas (copyright the ONNX project contributors, Apache-2.0).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
import torch
from torch import Tensor

from onnx_import.ops._eager import apply, apply_split

Operand: TypeAlias = Tensor | np.ndarray | float | str | Sequence[Any] | dict[Any, Any]
'''


def python_name(name: str) -> str:
    name = SPELLINGS.get(name) or snake_case(name)
    return f"{name}_" if keyword.iskeyword(name) else name


def schemas() -> list[defs.OpSchema]:
    """The newest of each. Those with a subgraph are written by hand, in _control.py."""
    history = sorted(defs.get_all_schemas_with_history(), key=lambda s: s.since_version)
    newest = {s.name: s for s in history if s.domain in DOMAINS}
    return [
        schema
        for _, schema in sorted(newest.items())
        if not schema.deprecated
        and all(
            a.type != defs.OpSchema.AttrType.GRAPH for a in schema.attributes.values()
        )
    ]


def summary(schema: defs.OpSchema) -> str:
    """The first sentence of the operator's description, on one line."""
    text = " ".join(
        re.sub(r'[\\"[\]]|\(http.*?\)', "", schema.doc or schema.name).split()
    )
    sentence = re.split(r"(?<=[a-z)\]`]{2})[.:] |```", text)[0].strip(" .:")
    return textwrap.shorten(f"{sentence}.", 160, placeholder=" ...")


def input_parameter(formal: defs.OpSchema.FormalParameter) -> str:
    name = python_name(formal.name)
    if formal.option == Option.Variadic:
        return f"*{name}: Operand"
    return f"{name}: Operand" + " | None = None" * (formal.option == Option.Optional)


def attribute_parameter(attribute: Any) -> str:
    name, annotation = attribute.name, ANNOTATIONS[attribute.type.name]
    if annotation == "int" and re.search(
        r"^to$|dtype|datatype|precision|stash_type", name
    ):
        annotation += " | torch.dtype"
    if attribute.required:
        return f"{name}: {annotation}"
    if not attribute.default_value.type:
        return f"{name}: {annotation} | None = None"
    default = plain(helper.get_attribute_value(attribute.default_value))
    return f"{name}: {annotation} = {default!r}"


def plain(value: object) -> object:
    if isinstance(value, list):
        return tuple(map(plain, value))
    if isinstance(value, bytes):
        return value.decode()
    return shortest(value) if isinstance(value, float) else value


def result(schema: defs.OpSchema, formal: defs.OpSchema.FormalParameter) -> str:
    constraints = {
        c.type_param_str: c.allowed_type_strs for c in schema.type_constraints
    }
    types = constraints.get(formal.type_str, [formal.type_str])
    if all(type.startswith("seq(tensor") for type in types):
        return "list[Tensor]"
    is_tensor = all(type.startswith("tensor") for type in types)
    return "Tensor" if is_tensor and types != ["tensor(string)"] else "Any"


def definition(schema: defs.OpSchema) -> str:
    name, attributes = python_name(schema.name), sorted(schema.attributes)
    parameters = list(map(input_parameter, schema.inputs))
    is_variadic = any(parameter.startswith("*") for parameter in parameters)
    keywords = [attribute_parameter(schema.attributes[key]) for key in attributes]
    inputs = "".join(f"{parameter.partition(':')[0]}, " for parameter in parameters)
    # The alias, since a parameter may have the function's own name.
    arguments = [schema.name, repr(schema.name), f"[{inputs.removesuffix(', ')}]"]
    results = [result(schema, formal) for formal in schema.outputs]
    required = sum(formal.option == Option.Single for formal in schema.outputs)
    call, returns = "apply", results[0]
    if schema.outputs[0].option == Option.Variadic:
        call, returns = f"apply_{name}", "tuple[Tensor, ...]"
    elif required < len(results):
        keywords.append(f"outputs: int = {required or len(results)}")
        arguments.append("outputs")
        returns = "Any"
    elif required > 1:
        arguments.append(str(required))
        returns = f"tuple[{', '.join(results)}]"
    parameters += ["*"] * bool(keywords and not is_variadic) + keywords
    arguments += [f"{key}={key}" for key in attributes]
    return (
        f"def {name}({', '.join(parameters)}) -> {returns}:\n"
        f'    """{summary(schema)}"""\n'
        f"    return {call}({', '.join(arguments)})\n"
    )


def source() -> str:
    names = {schema.name: python_name(schema.name) for schema in schemas()}
    aliases = names | {"matmul": "mat_mul"}
    parts = [
        HEADER,
        f"__all__ = {sorted([*aliases, *names.values()])}",
        *map(definition, schemas()),
        *(f"{alias} = {name}" for alias, name in aliases.items()),
    ]
    mode = black.Mode({black.TargetVersion.PY311})
    return black.format_str("\n".join(parts), mode=mode)


if __name__ == "__main__":
    TARGET.write_text(source(), encoding="utf-8")
