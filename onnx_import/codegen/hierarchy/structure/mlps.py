"""Merge two projections around an activation, gated or not."""

from __future__ import annotations

from onnx_import.codegen.hierarchy.structure.parts import Group, Part, Wiring
from onnx_import.codegen.hierarchy.structure.regions import acts_as_activation
from onnx_import.codegen.hierarchy.structure.walks import (
    MAX_WALK,
    PROJECTIONS,
    SHAPING,
    is_shaping,
    skip,
)
from onnx_import.codegen.naming.roles import Step


def merge_mlps(wiring: Wiring) -> None:
    for down in wiring.parts():
        if down.kind in PROJECTIONS and wiring.holds(down):
            _merge_mlp(down, wiring)


def _merge_mlp(down: Part, wiring: Wiring) -> None:
    """Layers with an activation before or after them are part of a longer stack."""
    between, ups, pending = [], [], wiring.sources(down)
    for part in pending:
        if len(pending) > MAX_WALK or len(wiring.users(part)) != 1:
            return
        if part.kind is down.kind:
            ups.append(part)
        elif _may_be_hidden(part, down):
            between.append(part)
            pending += [source for source in wiring.sources(part) if source.is_fed]
        else:
            return
    sources = {wiring.main(up) for up in ups}
    if len(sources) != 1 or not any(Step.ACTIVATION in p.steps for p in between):
        return
    before = skip(sources.pop(), wiring.main, is_shaping)
    after = skip(wiring.after(down), wiring.after, is_shaping)
    if any(part and acts_as_activation(part) for part in (before, after)):
        return
    if down.kind is Step.POINTWISE and not (before and before.kind is Step.NORM):
        return
    if len(ups) == 1:
        ups[0].name, down.name = "fc1", "fc2"
    elif gates := [up for up in ups if _is_activated(up, wiring)]:
        for up in ups:
            up.name = "gate_proj" if up is gates[0] else "up_proj"
        down.name = "down_proj"
    wiring.merge([*ups, *between, down], Group.MLP, "MLP", "mlp")


def _may_be_hidden(part: Part, down: Part) -> bool:
    if part.kind in (Step.DEPTHWISE, Step.NORM):
        return down.kind is Step.LINEAR
    allowed = {Step.ACTIVATION, Step.MULTIPLY, Step.SPLIT, *SHAPING}
    return part.steps <= allowed or (part.kind is Group.LOOSE and len(part.inputs) == 1)


def _is_activated(layer: Part, wiring: Wiring) -> bool:
    user = skip(wiring.users(layer)[0], wiring.after, is_shaping)
    return user is not None and acts_as_activation(user)
