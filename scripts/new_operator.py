"""Scaffold an operator from its schema: node, builder, emitter and test case."""

from __future__ import annotations

import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import click
import onnx
from onnx import defs, helper
from onnxruntime.capi import _pybind_state as onnxruntime

from onnx_import.codegen.python.namespace import identifier, snake_case
from onnx_import.ir.core.graph import Node
from onnx_import.ir.reader.raw import shortest
from onnx_import.ir.reader.registry import NEWEST_OPSETS, find_operator
from onnx_import.options import suggest

ROOT = Path(__file__).parents[1]
PACKAGES = {"ai.onnx.ml": "ml", "com.microsoft": "microsoft"}
Schema = Any  # onnx's OpSchema, or onnxruntime's class of the same shape

# By attribute type: RawNode's reader, the field's annotation, and a value in ONNX text.
KINDS = {
    "INT": ("int", "int", "1"),
    "FLOAT": ("float", "float", "0.5"),
    "STRING": ("string", "str", '"TODO"'),
    "INTS": ("ints", "tuple[int, ...]", "[1, 1]"),
    "FLOATS": ("floats", "tuple[float, ...]", "[0.5, 0.5]"),
    "STRINGS": ("strings", "tuple[str, ...]", '["TODO"]'),
    "TENSOR": ("tensor", "TensorData", "float[1] {1}"),
    "SPARSE_TENSOR": ("tensor", "TensorData", ""),
    "GRAPH": ("subgraph", "Graph", ""),
    "TYPE_PROTO": ("type", "Type | None", ""),
}
IMPORTS = """
from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder
from onnx_import.ir.core.types import TensorType, Type
"""  # ruff drops those that a file does not use


def history(op_type: str, domain: str) -> list[Schema]:
    """Every version of the operator's schema, oldest first."""
    known = defs.get_all_schemas_with_history()
    if not any(schema.domain == domain for schema in known):
        known = onnxruntime.get_all_operator_schema()
    known = [schema for schema in known if schema.domain == domain]
    if found := [schema for schema in known if schema.name == op_type]:
        return sorted(found, key=lambda schema: schema.since_version)
    names = sorted({schema.name for schema in known})
    raise click.ClickException(
        f"domain {domain or 'ai.onnx'} has no schema for {op_type}. "
        f"{suggest(op_type, names)} For an operator of your own, see docs/plugins.md."
    )


def field_name(name: str) -> str:
    name = identifier(snake_case(name))
    return {"input": "x", "inputs": "operands"}.get(name) or name + "_" * hasattr(
        Node, name
    )


def default_of(attribute: Any) -> Any:
    if isinstance(attribute, defs.OpSchema.Attribute):
        proto = attribute.default_value
    else:
        proto = onnx.AttributeProto.FromString(attribute._default_value)
    value = helper.get_attribute_value(proto) if proto.type else None
    if isinstance(value, float):
        return shortest(value)
    return value.decode() if isinstance(value, bytes) else value


class Scaffold:
    def __init__(self, schemas: list[Schema]) -> None:
        self.schemas, self.newest = schemas, schemas[-1]
        self.op_type, self.domain = self.newest.name, self.newest.domain
        self.name = identifier(snake_case(self.op_type))
        self.package = PACKAGES.get(self.domain, "rare")
        # The converter knows the defaults and type rules of ONNX's own schemas only.
        self.is_standard = isinstance(self.newest, defs.OpSchema)
        self.attributes = {
            name: attribute
            for schema in schemas
            for name, attribute in sorted(schema.attributes.items())
            if name != "consumed_inputs"
        }

    def files(self) -> dict[str, str]:
        module = f"{self.package}/{self.name}.py"
        return {
            f"onnx_import/ir/nodes/{module}": self.node(),
            f"onnx_import/codegen/ops/{module}": self.emitter(),
            f"tests/codegen/ops/test_{self.name}.py": self.test(),
        }

    def inputs(self) -> dict[str, tuple[str, str]]:
        """For each field, its annotation and how the builder reads it."""
        found = {}
        for index, formal in enumerate(self.newest.inputs):
            annotation, read = {
                "Single": ("Value", f"raw.input({index})"),
                "Optional": ("Value | None", f"raw.optional({index})"),
                "Variadic": ("tuple[Value, ...]", f"raw.variadic({index})"),
            }[formal.option.name]
            if formal.name.lower() in self.attributes:  # it was one in older versions
                name = formal.name.lower()
                is_float = "FLOAT" in self.attributes[name].type.name
                dtype = ", raw.input(0).dtype" * is_float
                annotation = "Value | None"
                read = f"raw.parameter({name!r}, {index}{dtype})"
            found[field_name(formal.name)] = annotation, read
        return found

    def fields(self) -> dict[str, tuple[str, str]]:
        found, inputs = self.inputs(), {f.name.lower() for f in self.newest.inputs}
        for name, attribute in self.attributes.items():
            if name in inputs:
                continue
            reader, annotation, _ = KINDS[attribute.type.name]
            default = default_of(attribute)
            versions = [schema.attributes.get(name) for schema in self.schemas]
            is_given = all(
                a and (a.required or self.is_standard and default_of(a) is not None)
                for a in versions
            )
            if is_given or reader in ("subgraph", "type"):
                read = f"raw.{reader}({name!r})"
            else:
                read = f"raw.{reader}({name!r}, {default!r})"
                annotation += " | None" * (default is None)
            found[field_name(name)] = annotation, read
        return found

    def node(self) -> str:
        fields = self.fields()
        declared = "".join(f"    {name}: {f[0]}\n" for name, f in fields.items())
        arguments = ", ".join(f"{name}={f[1]}" for name, f in fields.items())
        versions = "".join(
            f"    # {schema.since_version}: {signature(schema)}\n"
            for schema in self.schemas
        )
        domain = f", domain={self.domain!r}" * bool(self.domain)
        return (
            f'"""The {self.op_type} operator."""\n{IMPORTS}\n'
            f"class {self.op_type}(Node):\n{declared}\n{self.infer()}\n"
            f"@builder({self.op_type!r}{domain}, since={self.schemas[0].since_version})\n"
            f"def {self.name}(raw: RawNode) -> {self.op_type}:\n"
            f"    # TODO: give each version its meaning, then drop this list.\n{versions}"
            f"    return {self.op_type}({arguments})\n"
        )

    def infer(self) -> str:
        if self.is_standard:
            return ""
        several = len(self.newest.outputs) > 1
        return (
            f"    def infer(self) -> {'list[TensorType]' if several else 'TensorType'}:\n"
            "        # TODO: give the output types, with None for a size that is not certain.\n"
            "        raise NotImplementedError\n"
        )

    def emitter(self) -> str:
        forms = {
            "Value": "ctx.tensor(node.{})",
            "Value | None": "ctx.optional(node.{})",
        }
        variadic = "[ctx.tensor(value) for value in node.{}]"
        inputs = self.inputs()
        operands = "".join(
            f"    {name} = {forms.get(annotation, variadic).format(name)}\n"
            for name, (annotation, _) in inputs.items()
        )
        several = len(self.newest.outputs) > 1
        return (
            f"{IMPORTS}from onnx_import.ir.nodes.{self.package}.{self.name} "
            f"import {self.op_type}\n\n"
            f"@implements({self.op_type})\n"
            f"def {self.name}(node: {self.op_type}, ctx: Context) -> "
            f"{'list[Expr]' if several else 'Expr'}:\n{operands}"
            "    # TODO: return the PyTorch expression. codegen.names has torch, F and nn.\n"
            f"    raise NotImplementedError({', '.join(inputs)})\n"
        )

    def test(self) -> str:
        schema = self.newest
        inputs = [f for f in schema.inputs if f.option.name != "Optional"]
        names = [field_name(formal.name) for formal in inputs]
        typed = [f"{element_type(schema, f)}[N,4] {n}" for f, n in zip(inputs, names)]
        required = [
            f"{name}={KINDS[attribute.type.name][2]}"
            for name, attribute in sorted(schema.attributes.items())
            if attribute.required
        ]
        count = sum(formal.option.name == "Single" for formal in schema.outputs)
        outputs = ", ".join(f"y{i}" for i in range(count)) if count > 1 else "y"
        call = f"{self.domain}.{self.op_type}".lstrip(".")
        call += f"<{', '.join(required)}>" * bool(required) + f"({', '.join(names)})"
        text = f"({', '.join(typed)}) => ({outputs}) {{ {outputs} = {call} }}"
        opset = f", opset={schema.since_version}" * (schema.since_version > 21)
        return (
            "from tests.harness import Case, check, each\n\n"
            "# TODO: fit the shapes, and add a case for each way in which the code differs.\n"
            f"@each(Case('default', {text!r}{opset}),)\n"
            f"def test_{self.name}(case, snapshot):\n    check(case, snapshot)\n"
        )


def signature(schema: Schema) -> str:
    marks = {"Single": "", "Optional": "?", "Variadic": "..."}
    inputs, outputs = (
        ", ".join(formal.name + marks[formal.option.name] for formal in formals)
        for formals in (schema.inputs, schema.outputs)
    )
    attributes = ", ".join(
        name if default_of(a) is None else f"{name}={default_of(a)!r}"
        for name, a in sorted(schema.attributes.items())
    )
    return f"{f'<{attributes}>' * bool(attributes)}({inputs}) -> {outputs}"


def element_type(schema: Schema, formal: Any) -> str:
    variable = formal.type_str if isinstance(schema, defs.OpSchema) else formal.typeStr
    constraints = {
        c.type_param_str: c.allowed_type_strs for c in schema.type_constraints
    }
    allowed = constraints.get(variable, [variable])
    best = next(
        (t for t in ("tensor(float)", "tensor(int64)") if t in allowed), allowed[0]
    )
    return best.rpartition("(")[2].rstrip(")")


def specification(schema: Schema) -> str:
    entries = [*schema.inputs, *schema.attributes.values(), *schema.outputs]
    lines = [
        f"- {entry.name}: {' '.join(entry.description.split())}" for entry in entries
    ]
    lines += [
        f"- {constraint.type_param_str}: {', '.join(constraint.allowed_type_strs)}"
        for constraint in schema.type_constraints
    ]
    return "\n".join([textwrap.dedent(schema.doc or "").strip(), "", *lines])


def write(files: dict[str, str], root: Path) -> None:
    if taken := [name for name in files if (root / name).exists()]:
        raise click.ClickException(f"{taken[0]} exists already.")
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    for step in (["check", "--select=F401,I", "--fix"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", *files]
        subprocess.run(command, cwd=root, check=True)


@click.command(help=__doc__)
@click.argument("op_type")
@click.option("--domain", default="", help="Such as ai.onnx.ml or com.microsoft.")
def main(op_type: str, domain: str) -> None:
    domain = "" if domain == "ai.onnx" else domain
    schemas = history(op_type, domain)
    version = schemas[-1].since_version
    if version > NEWEST_OPSETS.get(domain, version):
        raise click.ClickException(
            f"its opset, {version}, is beyond NEWEST_OPSETS in onnx_import/ir/reader/registry.py. "
            "Check the builders against that opset's changes, and raise the number."
        )
    if operator := find_operator(domain, op_type, version):
        home = operator.build.__module__
        raise click.ClickException(f"{op_type} has a builder already, in {home}.")
    files = Scaffold(schemas).files()
    write(files, ROOT)
    click.echo(specification(schemas[-1]))
    click.echo("\nFill in each TODO in:\n  " + "\n  ".join(files))
    click.echo(
        f"Then run: python scripts/check_operator.py {op_type} --snapshot-update"
    )


if __name__ == "__main__":
    main()
