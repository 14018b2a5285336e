"""Merge each convolution with the padding before it, and the norm and activation after."""

from __future__ import annotations

import itertools

from onnx_import.codegen.hierarchy.discover.sequential import as_layer
from onnx_import.codegen.hierarchy.structure.parts import Group, Part, Wiring
from onnx_import.codegen.hierarchy.structure.regions import acts_as_activation
from onnx_import.codegen.naming.roles import CONVOLUTIONS, Step, is_bounded
from onnx_import.ir.nodes.conv import Conv
from onnx_import.ir.nodes.norm import BatchNorm

MIN_UNITS = 3  # fewer read better as they are


def merge_units(wiring: Wiring) -> None:
    convs = [p for p in wiring.parts() if p.kind in CONVOLUTIONS and p.weights]
    units = [unit for conv in convs if (unit := _unit(conv, wiring))]
    if len(units) < MIN_UNITS:
        return
    activations: dict[str, set[str]] = {}
    for unit in filter(_activation, units):
        activations.setdefault(_stem(unit), set()).add(_activation(unit))
    for unit in units:
        title = _stem(unit)
        if activation := _activation(unit):
            # Units that differ only in their activation will share a class.
            title += activation if len(activations[title]) == 1 else "Act"
        elif unit[-1].kind is Step.AFFINE:
            title += "Affine"
        wiring.merge(unit, Group.UNIT, title, "deconv" if "Deconv" in title else "conv")


def _unit(conv: Part, wiring: Wiring) -> list[Part]:
    parts = [conv]
    for is_wanted in (_is_norm, _is_hidden_activation):
        scalings = _scalings(parts[-1], wiring)
        part = wiring.after([*parts, *scalings][-1])
        if part and is_wanted(part):
            parts += [*scalings, part]
    parts += itertools.takewhile(
        lambda step: step.weights, _scalings(parts[-1], wiring)
    )
    if len(parts) == 1:
        return []
    padding = wiring.before(conv)
    return [padding, *parts] if padding and padding.kind is Step.PAD else parts


def _scalings(part: Part, wiring: Wiring) -> list[Part]:
    steps = [part]
    while (after := wiring.after(steps[-1])) and after.kind is Step.AFFINE:
        steps.append(after)
    return steps[1:]


def _is_norm(part: Part) -> bool:
    return part.kind is Step.NORM


def _is_hidden_activation(part: Part) -> bool:
    """A sigmoid or tanh after a convolution is a gate or a result."""
    return acts_as_activation(part) and not is_bounded(part.node)


def _stem(unit: list[Part]) -> str:
    nodes = [part.node for part in unit]
    is_uneven = any(isinstance(n, Conv) and not n.window.is_symmetric for n in nodes)
    words = ["Padded"] if is_uneven or unit[0].kind is Step.PAD else []
    words.append("Deconv" if any(p.kind is Step.DECONV for p in unit) else "Conv")
    words += [
        f"{n.window.rank}d" for n in nodes if isinstance(n, Conv) and n.window.rank != 2
    ]
    words += [
        "BN" if isinstance(p.node, BatchNorm) else "Norm"
        for p in filter(_is_norm, unit)
    ]
    return "".join(words)


def _activation(unit: list[Part]) -> str:
    """Its name in torch.nn, `Act` if it has none, and nothing if there is none."""
    for part in filter(acts_as_activation, unit):
        layer = as_layer(part.statements[-1]) if part.statements else None
        return layer.parts[0].label if layer else "Act"
    return ""
