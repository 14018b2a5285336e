"""Which part of the package may import which."""

import ast
import graphlib
from pathlib import Path

import pytest

import onnx_import

PACKAGE = Path(onnx_import.__file__).parent

# Every folder and every loose file. Each imports only from itself and those before it.
LAYERS = """
    errors options
    ir ir.core ir.load ir.reader
    ir.nodes.shared ir.nodes ir.nodes.rare ir.nodes.ml ir.nodes.microsoft
    ir.nodes.exporters
    ir.analysis
    ir.passes.rewrite ir.passes.pattern ir.passes.pipeline
    ir.passes.cleanup ir.passes.fuse
    ir.passes.dequantize ir.passes
    ir.edit.bodies ir.edit.additions ir.edit.refusals ir.edit.values ir.edit.batch ir.edit
    codegen codegen.python codegen.dtypes codegen.shapes codegen.lower codegen.state
    codegen.naming codegen.runtime codegen.context codegen.protocol
    codegen.ops.shared codegen.ops codegen.ops.rare codegen.ops.ml codegen.ops.microsoft
    codegen.ops.exporters
    codegen.hierarchy.dataflow codegen.hierarchy.discover
    codegen.hierarchy.schedule codegen.hierarchy.structure codegen.hierarchy
    codegen.classes codegen.translation codegen.printing codegen.generation
    codegen.program
    output plugin convert
    roundtrip verify ops build backend
    cli __main__ __init__
""".split()
ROOMY = ("", "ir", "codegen")  # these hold folders, and few files of their own
MAX_LOOSE_FILES = 7

# What a layer knows nothing of, by the first part of a module's name.
FOREIGN = {
    "ir": ("torch",),
    "codegen": ("onnx", "google"),
    "codegen.python": ("numpy", "ir"),
}


def name_of(file):
    parts = file.relative_to(PACKAGE).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {name_of(file): file for file in sorted(PACKAGE.rglob("*.py"))}


def imported_by(module):
    """Modules of the package without its name, and others in full. Lazy ones count."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}".removeprefix("onnx_import.")
                yield whole if whole in FILES else whole.rpartition(".")[0]


IMPORTS = {module: set(imported_by(module)) for module in FILES}


def layer_of(module):
    """A file's own entry, else its folder's. A folder never stands for one inside it."""
    folder = name_of(FILES[module].parent / "__init__.py")
    return module if module in LAYERS or folder in (*ROOMY, "__init__") else folder


def test_the_table_has_every_folder_and_nothing_else():
    assert {layer_of(module) for module in FILES} == set(LAYERS)


def test_each_layer_imports_only_from_earlier_ones():
    upward = [
        (module, used)
        for module, imports in IMPORTS.items()
        for used in imports & FILES.keys()
        if LAYERS.index(layer_of(used)) > LAYERS.index(layer_of(module))
    ]
    assert not upward


def test_no_files_import_each_other_in_a_circle():
    graphlib.TopologicalSorter(IMPORTS).prepare()


@pytest.mark.parametrize("layer", FOREIGN)
def test_a_layer_knows_nothing_of(layer):
    inside = [module for module in FILES if f"{module}.".startswith(f"{layer}.")]
    known = {used.partition(".")[0] for module in inside for used in IMPORTS[module]}
    assert not known.intersection(FOREIGN[layer])


@pytest.mark.parametrize("folder", ROOMY)
def test_few_files_lie_loose(folder):
    assert len(list((PACKAGE / folder).glob("*.py"))) <= MAX_LOOSE_FILES
