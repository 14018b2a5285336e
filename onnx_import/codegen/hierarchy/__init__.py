"""Regroup one list of statements into a tree of modules that call one another."""

from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.hierarchy.dataflow import Dataflow, origin_of
from onnx_import.codegen.hierarchy.discover.calls import split_repeated_calls
from onnx_import.codegen.hierarchy.discover.hoist import hoist_shared
from onnx_import.codegen.hierarchy.discover.repeats import stacks_from_repeats
from onnx_import.codegen.hierarchy.discover.scopes import Stacks, stacks_from_scopes
from onnx_import.codegen.hierarchy.discover.sequential import restore_layers
from onnx_import.codegen.hierarchy.discover.unscoped import (
    fill_gaps,
    stacks_from_weights,
)
from onnx_import.codegen.hierarchy.grouping import Grouper
from onnx_import.codegen.hierarchy.placement import Placement
from onnx_import.codegen.python.expr import Var
from onnx_import.codegen.python.statements import Block, Return
from onnx_import.codegen.state.tree import Routine


def nest(body: Block, parameters: list[Var], ctx: Context) -> Routine:
    """The root module's forward(), with everything else hanging from it."""
    flow = Dataflow(body, parameters, ctx.values)
    stacks = _find_stacks(flow, body)
    hoist_shared(flow, stacks)
    split_repeated_calls(flow, stacks)
    restore_layers(flow, stacks)
    placement = Placement(flow, stacks)
    root = Routine("forward", placement.root, body, parameters)
    placement.root.routines.append(root)
    Grouper(flow, stacks, placement).group(root)
    return root


def _find_stacks(flow: Dataflow, body: Block) -> Stacks:
    """By the best evidence that the file has: scopes, weight names, or structure."""
    scoped, named = stacks_from_scopes(flow), stacks_from_weights(flow)
    # Optimizers and scripted functions leave nodes without a scope among those with one.
    stacks = {
        statement: stack
        for statement, stack in scoped.items()
        if stack
        or origin_of(statement).name.startswith("/")
        or isinstance(statement, Return)
    }
    if any(stacks.values()):
        stacks |= {s: stack for s, stack in named.items() if s not in stacks}
        fill_gaps(flow, stacks, extend_blocks=False)
    elif named:
        fill_gaps(flow, stacks := named, extend_blocks=True)
    else:
        stacks = stacks_from_repeats(flow, body)
    return stacks
