"""Which builder reads which operator, at which versions."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from onnx import defs

from onnx_import.ir.core.extensions import Extensions, Registration
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.reader.raw import RawNode

Built: TypeAlias = Node | Value | Sequence[Value | None]
Builder: TypeAlias = Callable[[RawNode], Built]
B = TypeVar("B", bound=Builder)

# The newest opsets whose schemas the builders were checked against.
NEWEST_OPSETS = {
    "": 29,
    "ai.onnx.ml": 5,
    "ai.onnx.preview": 1,
    "ai.onnx.preview.training": 1,
    "com.microsoft": 1,
}


class Operator(NamedTuple):
    """An operator as one opset defines it."""

    build: Builder
    schema: defs.OpSchema | None
    version: int  # of the schema; without one, the imported opset
    domain: str
    refuses_surplus: bool = False  # inputs, where no schema says how many there are


_registrations: dict[tuple[str, str], list[Registration]] = {}


def builder(
    *op_types: str, domain: str = "", since: int = 1, until: int | None = None
) -> Callable[[B], B]:
    """Register a builder for the schema versions from `since` to `until`, inclusive."""

    def register(build: B) -> B:
        for op_type in op_types:
            entry = Registration(build, since, until or NEWEST_OPSETS.get(domain))
            _registrations.setdefault((domain, op_type), []).insert(0, entry)
        find_operator.cache_clear()
        return build

    return register


@functools.cache
def _load_families(*, packages: bool) -> None:
    """Modules hold the common operators. Packages are imported only when needed."""
    nodes = importlib.import_module("onnx_import.ir.nodes")
    for module in pkgutil.iter_modules(nodes.__path__, f"{nodes.__name__}."):
        if module.ispkg == packages:
            family = importlib.import_module(module.name)
            for part in pkgutil.iter_modules(getattr(family, "__path__", [])):
                importlib.import_module(f"{module.name}.{part.name}")


def registrations() -> dict[tuple[str, str], list[Registration]]:
    """Every builder, by domain and operator."""
    _load_families(packages=False)
    _load_families(packages=True)
    return _registrations


@functools.cache
def find_operator(domain: str, op_type: str, opset: int) -> Operator | None:
    _load_families(packages=False)
    key = (domain, op_type)
    entries = _registrations.get(key) or registrations().get(key)
    found = _select(entries, domain, op_type, opset) if entries else None
    return found and found._replace(refuses_surplus=found.schema is None)


def find_extended(
    extensions: Extensions, domain: str, op_type: str, opset: int
) -> Operator | None:
    """A plugin's operator, else the built-in one, else a stub if that was asked for."""
    entries = extensions.plugins.get((domain, op_type))
    found = entries and _select(entries, domain, op_type, opset)
    stub = extensions.stub and Operator(extensions.stub, None, opset, domain)
    return found or find_operator(domain, op_type, opset) or stub


def _select(
    entries: Sequence[Registration], domain: str, op_type: str, opset: int
) -> Operator | None:
    schema = _find_schema(domain, op_type, opset)
    if schema and opset > defs.C.schema_version_map().get(domain, (0, opset))[1]:
        return None  # the installed onnx cannot say what the operator means there
    version = schema.since_version if schema else opset
    for build, since, until in entries:
        if since <= version <= (until or version):
            return Operator(build, schema, version, domain)
    return None


def _find_schema(domain: str, op_type: str, opset: int) -> defs.OpSchema | None:
    if not defs.has(op_type, domain):
        return None
    # onnxruntime ran some operators, such as LayerNormalization, before ONNX had them.
    version = min(max(opset, 1), 1 << 20)
    while not defs.has(op_type, version, domain):
        version += 1
    return defs.get_schema(op_type, version, domain)
