"""Running a list of passes over a graph."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from onnx_import.errors import reporting_bugs
from onnx_import.ir.analysis.consistency import GraphCheck
from onnx_import.ir.core.graph import Graph
from onnx_import.ir.passes.rewrite import Rewriter, Rules

CHECK_VARIABLE = "ONNX_IMPORT_CHECK_GRAPHS"  # set, it has each pass's result checked

_log = logging.getLogger(__name__)


class Sweep(NamedTuple):
    """A pass that offers each node to these rules, in this order."""

    name: str
    groups: Sequence[Rules]


Pass = Sweep | Callable[[Graph], None]


def run_passes(graph: Graph, passes: Sequence[Pass]) -> None:
    """Sweeps in a row share a rewriter, which knows the dead nodes that they leave."""
    check = GraphCheck() if os.environ.get(CHECK_VARIABLE) else None
    rewriter: Rewriter | None = None
    for step in passes:
        name = step.name if isinstance(step, Sweep) else step.__name__
        _log.debug("pass %s on %d nodes", name, len(graph.nodes))
        with reporting_bugs(f"the pass {name}"):
            if isinstance(step, Sweep):
                rewriter = rewriter or Rewriter(graph)
                rewriter.sweep(*step.groups)
            else:
                rewriter = None
                step(graph)
            if check:
                check.verify(graph)
