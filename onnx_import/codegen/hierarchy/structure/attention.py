"""Merge attention with its projections, and name those for what they feed."""

from __future__ import annotations

from onnx_import.codegen.hierarchy.structure.parts import Group, Part, Wiring
from onnx_import.codegen.hierarchy.structure.regions import cone
from onnx_import.codegen.hierarchy.structure.walks import (
    MAX_WALK,
    PROJECTIONS,
    is_shaping,
    skip,
)
from onnx_import.codegen.naming.roles import Step
from onnx_import.ir.nodes.reshape import Transpose


def merge_attention(wiring: Wiring) -> None:
    for part in wiring.parts():
        if wiring.holds(part) and not part.layers:
            if operands := next(filter(None, map(_operands, part.leaves)), None):
                _merge(part, [_path_from_projection(x) for x in operands], wiring)


def _operands(leaf: Part) -> list[Part]:
    """Query, key and value, if this leaf gives the attended values."""
    if leaf.kind is Step.ATTENTION and len(leaf.inputs) >= 3:
        return leaf.inputs[:3]
    if leaf.kind is Step.PRODUCT and len(leaf.inputs) == 2:
        weights = skip(leaf.inputs[0], lambda part: part.main, is_shaping)
        if weights and weights.kind is Step.SOFTMAX:
            if scored := _query_and_key(weights):
                return [*scored, leaf.inputs[1]]
    return []


def _query_and_key(softmax: Part) -> list[Part]:
    """The operands of the first product among the terms that make up the scores."""
    pending = [(softmax, False)]
    for leaf, is_transposed in pending:
        sources = [source for source in leaf.inputs if not source.is_side]
        if leaf.kind is Step.PRODUCT:
            if len(sources) == 2:
                return sources[::-1] if is_transposed else sources
        elif len(pending) < MAX_WALK and not leaf.layers:
            is_transposed ^= isinstance(leaf.node, Transpose)
            pending += [(source, is_transposed) for source in sources]
    return []


def _path_from_projection(operand: Part) -> list[Part]:
    """The leaves from the layer that an operand comes from; none if there is no layer."""
    path = [operand]
    while path[-1].kind not in PROJECTIONS:
        if path[-1].main is None or len(path) > MAX_WALK:
            return []
        path.append(path[-1].main)
    return path[::-1]


def _merge(core: Part, paths: list[list[Part]], wiring: Wiring) -> None:
    if not all(paths):
        return
    layers = query, key, value = [path[0] for path in paths]
    own = {wiring.owner[layer] for layer in layers}

    def joins(part: Part) -> bool:
        """Keys and values may come from elsewhere, and then by way of layouts."""
        is_between = part.order > min(key.order, value.order) and not part.layers
        return part in own or part.is_side or is_between

    output = _output_projection(core, wiring)
    parts = cone(output[-1] if output else core, _entry(query, wiring), wiring, joins)
    if not own.issubset(parts) or any(part.kind is Group.ATTENTION for part in parts):
        return
    for letter, (layer, *steps) in zip("qkv", paths):
        served = "".join(x for x, other in zip("qkv", layers) if other is layer)
        layer.name = f"{served}_proj"
        for norm in (step for step in steps if step.kind is Step.NORM):
            norm.name = f"{letter}_norm"
    if output:
        output[0].name = "o_proj"
    if reductions := [part for part in parts if part.is_strided and part.layers]:
        reductions[0].name = "reduce"
        wiring.merge(parts, Group.ATTENTION, "ReducedAttention", "attn")
    elif _origin(key) not in (_origin(query), *parts):
        wiring.merge(parts, Group.ATTENTION, "CrossAttention", "cross_attn")
    else:
        wiring.merge(parts, Group.ATTENTION, "Attention", "attn")


def _entry(query: Part, wiring: Wiring) -> Part | None:
    """Layouts before the projections belong inside if the operands part ways there."""
    entry = above = wiring.main(query)
    while above and above.kind is Step.LAYOUT:
        above = wiring.main(above)
        if above and len(wiring.users(above)) > 1 and not above.is_join:
            entry = above
    return entry


def _output_projection(core: Part, wiring: Wiring) -> list[Part]:
    """The layer after attention, and then its bias if that is added apart."""
    layer = skip(
        wiring.after(core), wiring.after, lambda p: not (p.layers or p.is_join)
    )
    if layer is None or layer.kind not in PROJECTIONS:
        return []
    bias = skip(wiring.after(layer), wiring.after, lambda p: p.kind is Step.LAYOUT)
    has_bias = getattr(layer.node, "bias", None) is not None
    return (
        [layer, bias] if bias and bias.kind is Step.AFFINE and not has_bias else [layer]
    )


def _origin(layer: Part) -> Part | None:
    """The last layer, sum or input on the way to `layer`."""

    def is_passed(part: Part) -> bool:
        return part.main is not None and not (part.layers or part.is_join)

    return skip(layer.main, lambda part: part.main, is_passed)
