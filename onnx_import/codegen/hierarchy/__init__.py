"""Regroup one list of statements into a tree of modules that call one another."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.hierarchy.dataflow import Dataflow, origin_of
from onnx_import.codegen.hierarchy.discover.calls import split_repeated_calls
from onnx_import.codegen.hierarchy.discover.hoist import (
    finish_blocks,
    hoist_growing,
    hoist_shared,
)
from onnx_import.codegen.hierarchy.discover.quantizers import place_quantizers
from onnx_import.codegen.hierarchy.discover.scopes import (
    Stacks,
    path_of,
    stacks_from_scopes,
)
from onnx_import.codegen.hierarchy.discover.sequential import restore_layers
from onnx_import.codegen.hierarchy.discover.unscoped import (
    fill_gaps,
    stacks_from_weights,
)
from onnx_import.codegen.hierarchy.grouping import Grouper
from onnx_import.codegen.hierarchy.placement import Placement
from onnx_import.codegen.hierarchy.structure import add_structure
from onnx_import.codegen.python.statements import Return, walk
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module, Routine


def nest(roots: Sequence[Routine], ctx: Context) -> Module:
    """The module whose methods `roots` become, with everything else hanging from it."""
    flow = _dataflow(roots, ctx)
    stacks = _named_stacks(flow)
    hoist_shared(flow, stacks)
    hoist_growing(flow, stacks)
    finish_blocks(flow, stacks)
    split_repeated_calls(flow, stacks)
    roles = add_structure([root.body for root in roots], flow, stacks)
    if [s for root in roots for s in walk(root.body)] != flow.statements:
        flow = _dataflow(roots, ctx)
    restore_layers(flow, stacks)
    placement = Placement(flow, stacks)
    _assign_roles(placement.root, roles, flow)
    grouper = Grouper(flow, stacks, placement)
    for root in roots:
        root.module = placement.root
        placement.root.routines.append(root)
        grouper.group(root)
    placement.attach_outsiders()
    return placement.root


def _dataflow(roots: Sequence[Routine], ctx: Context) -> Dataflow:
    body = [statement for root in roots for statement in root.body]
    return Dataflow(body, [var for r in roots for var in r.parameters], ctx.values)


def _named_stacks(flow: Dataflow) -> Stacks:
    """The modules that the file tells of, by scopes or by the names of weights."""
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
        place_quantizers(flow, stacks)
    elif _outline_the_model(named, flow):
        fill_gaps(flow, stacks := named, extend_blocks=True)
    else:
        stacks = dict.fromkeys(flow.statements, ()) | named
    return stacks


def _outline_the_model(named: Stacks, flow: Dataflow) -> bool:
    """Whether the names tell where other steps belong. A stray one or two do not."""
    in_lists = sum(any(map(str.isdigit, path_of(stack))) for stack in named.values())
    weights = sum(not member.is_copyable for member in flow.member_users)
    return in_lists > 1 or 2 * len(named) >= weights > 0


def _assign_roles(
    module: Module, roles: dict[frozenset[Member], str], flow: Dataflow
) -> None:
    """What the wiring showed a module to be serves where the file's name is vague."""
    last = next((m for m in reversed(flow.member_users) if m.is_layer), None)
    for child in module.children.values():
        if isinstance(child, Module):
            own = frozenset(
                m for _, m in child.members() if m.weights and not m.is_copyable
            )
            is_last = last in own and module.length is not None and len(module.path) < 2
            child.role = roles.get(own, "Head" if is_last else "")
            _assign_roles(child, roles, flow)
