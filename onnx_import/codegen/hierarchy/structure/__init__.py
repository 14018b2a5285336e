"""Find modules from the wiring alone, wherever the file does not name them.

Regions with one way in and out are merged from the innermost on. What is left between
forks are chains, whose parts are grouped into blocks, lists and stages.
"""

from __future__ import annotations

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import Stacks
from onnx_import.codegen.hierarchy.structure import attention, mlps, regions, units
from onnx_import.codegen.hierarchy.structure.arrange import Arranger
from onnx_import.codegen.hierarchy.structure.order import follow_wiring
from onnx_import.codegen.hierarchy.structure.parts import Part, Wiring, leaves_of
from onnx_import.codegen.hierarchy.structure.paths import Paths
from onnx_import.codegen.python.statements import Block
from onnx_import.codegen.state.members import Member


def add_structure(
    bodies: list[Block], flow: Dataflow, stacks: Stacks
) -> dict[frozenset[Member], str]:
    """Extend `stacks`. Returns what each set of weights was found to be."""
    paths = Paths(flow, stacks)
    for block in [*bodies, *(inner for s in flow.statements for inner in s.blocks)]:
        follow_wiring(block, paths.settle(_parts(block, flow)), flow)
    return paths.roles


def _parts(block: Block, flow: Dataflow) -> list[Part]:
    wiring = Wiring(leaves_of(block, flow))
    regions.merge_formulas(wiring)
    attention.merge_attention(wiring)
    mlps.merge_mlps(wiring)
    units.merge_units(wiring)
    regions.merge_blocks(wiring)
    return Arranger().model(wiring.parts())
