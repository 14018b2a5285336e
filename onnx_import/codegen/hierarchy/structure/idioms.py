"""Merge the small modules that every author writes: attention, MLP, conv with norm."""

from __future__ import annotations

from collections.abc import Callable

from onnx_import.codegen.hierarchy.structure.parts import Group, Part, Wiring
from onnx_import.codegen.hierarchy.structure.regions import acts_as_activation, cone
from onnx_import.codegen.naming.roles import CONVOLUTIONS, Step, is_bounded
from onnx_import.ir.nodes.reshape import Transpose
from onnx_import.ir.nodes.unary import Unary

MAX_WALK = 32  # steps between two layers that belong together
MIN_UNITS = 3  # fewer read better as they are

_PROJECTIONS = (Step.LINEAR, Step.POINTWISE)
_SHAPING = (Step.LAYOUT, Step.AFFINE)
_SPELT = {"Relu": "ReLU", "HardSwish": "Hardswish", "Swish": "SiLU", "Gelu": "GELU"}
_SPELT |= {"PRelu": "PReLU", "LeakyRelu": "LeakyReLU"}

Move = Callable[[Part], Part | None]


def _skip(part: Part | None, move: Move, skips: Callable[[Part], bool]) -> Part | None:
    """The first part from `part` on that is not skipped."""
    for _ in range(MAX_WALK):
        if part is None or not skips(part):
            return part
        part = move(part)
    return None


def _is_shaping(part: Part) -> bool:
    return part.kind in _SHAPING


# Attention


def merge_attention(wiring: Wiring) -> None:
    for part in wiring.parts():
        if wiring.holds(part) and (found := _attention(part, wiring)):
            core, (query, key, value) = found
            _merge_attention(core, query, key, value, wiring)


def _attention(part: Part, wiring: Wiring) -> tuple[Part, list[Part]] | None:
    """The part that gives the attended values, and the query, key and value leaves."""
    for leaf in [] if part.layers else part.leaves:
        if leaf.kind is Step.ATTENTION and len(leaf.inputs) >= 3:
            return part, leaf.inputs[:3]
        if leaf.kind is Step.PRODUCT and len(leaf.inputs) == 2:
            weights = _skip(leaf.inputs[0], lambda p: p.main, _is_shaping)
            if weights and weights.kind is Step.SOFTMAX:
                if operands := _query_and_key(weights):
                    return part, [*operands, leaf.inputs[1]]
    return None


def _query_and_key(softmax: Part) -> list[Part]:
    """The operands of the first product among the terms that make up the scores."""
    pending = [(softmax, False)]
    for leaf, is_transposed in pending:
        sources = [source for source in leaf.inputs if not source.is_side]
        if leaf.kind is Step.PRODUCT and len(sources) == 2:
            return sources[::-1] if is_transposed else sources
        if (
            len(pending) < MAX_WALK
            and leaf.kind is not Step.PRODUCT
            and not leaf.layers
        ):
            is_transposed ^= isinstance(leaf.node, Transpose)
            pending += [(source, is_transposed) for source in sources]
    return []


def _projection(leaf: Part) -> tuple[Part | None, list[Part]]:
    """The layer that an operand of attention comes from, and the norms on the way."""
    norms: list[Part] = []
    for _ in range(MAX_WALK):
        if leaf.kind in _PROJECTIONS:
            return leaf, norms
        norms += [leaf] if leaf.kind is Step.NORM else []
        if leaf.main is None or (leaf.is_join and leaf.depth != leaf.inputs[0].depth):
            break
        leaf = leaf.main
    return None, []


def _merge_attention(
    core: Part, query: Part, key: Part, value: Part, wiring: Wiring
) -> None:
    found = [_projection(leaf) for leaf in (query, key, value)]
    q, k, v = layers = [layer for layer, _ in found]
    if q is None or k is None or v is None or q.main is None:
        return
    # Layouts before the projections belong inside if the three part ways there.
    entry = above = wiring.owner[q.main]
    while above.kind is Step.LAYOUT and (source := wiring.main(above)):
        entry = (
            source if len(wiring.users(source)) > 1 and not source.is_join else entry
        )
        above = source
    output = _skip(
        wiring.after(core), wiring.after, lambda p: not p.layers and not p.is_join
    )
    end = output if output and output.kind in _PROJECTIONS else core
    bias = _skip(wiring.after(end), wiring.after, lambda p: p.kind is Step.LAYOUT)
    if end is output and bias and bias.kind is Step.AFFINE and not _has_bias(end):
        end = bias
    is_cross = k.main is not None and _origin(k.main) is not _origin(q.main)
    own = {wiring.owner[layer] for layer in (q, k, v)}

    def joins(part: Part) -> bool:
        is_between = part.order > min(k.order, v.order) and not part.layers
        return part in own or part.is_side or is_between

    parts = cone(end, entry, wiring, joins)
    if not own.issubset(parts) or any(part.kind is Group.ATTENTION for part in parts):
        return
    for layer, (_, norms), letter in zip((q, k, v), found, "qkv"):
        served = "".join(x for x, other in zip("qkv", layers) if other is layer)
        layer.name = f"{served}_proj"
        for norm in norms:
            norm.name = f"{letter}_norm"
    if output and output in parts:
        output.name = "o_proj"
    reduced = [part for part in parts if part.is_strided]
    for part in reduced:
        part.name = "reduce"
    if reduced:
        wiring.merge(parts, Group.ATTENTION, "ReducedAttention", "attn")
    elif is_cross and not any(
        p.layers and not p.is_side and p.order < k.order and p is not q for p in parts
    ):
        wiring.merge(parts, Group.ATTENTION, "CrossAttention", "cross_attn")
    else:
        wiring.merge(parts, Group.ATTENTION, "Attention", "attn")


def _has_bias(layer: Part) -> bool:
    return getattr(layer.node, "bias", None) is not None


def _origin(leaf: Part) -> Part | None:
    """The last layer or input on the way to `leaf`."""
    return _skip(leaf, lambda p: p.main, lambda p: not p.layers and p.main is not None)


# MLP


def merge_mlps(wiring: Wiring) -> None:
    for down in wiring.parts():
        if down.kind in _PROJECTIONS and wiring.holds(down):
            _merge_mlp(down, wiring)


def _merge_mlp(down: Part, wiring: Wiring) -> None:
    """Two projections with an activation between them, and none around them."""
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
    before = _skip(sources.pop(), wiring.main, _is_shaping)
    after = _skip(wiring.after(down), wiring.after, _is_shaping)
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
    allowed = {Step.ACTIVATION, Step.MULTIPLY, Step.SPLIT, *_SHAPING}
    return part.steps <= allowed or (part.kind is Group.LOOSE and len(part.inputs) == 1)


def _is_activated(layer: Part, wiring: Wiring) -> bool:
    user = _skip(wiring.users(layer)[0], wiring.after, _is_shaping)
    return user is not None and acts_as_activation(user)


# Convolutions


def merge_units(wiring: Wiring) -> None:
    """Each convolution with the padding before it, and the norm and activation after."""
    convs = [
        part for part in wiring.parts() if part.kind in CONVOLUTIONS and part.weights
    ]
    units = [unit for conv in convs if (unit := _unit(conv, wiring))]
    if len(units) < MIN_UNITS:
        return
    activations: dict[str, set[str]] = {}
    for unit in units:
        activations.setdefault(_stem(unit), set()).update(_activation_names(unit))
    for unit in units:
        # Units that differ only in their activation will share a class.
        used = activations[_stem(unit)]
        suffix = "".join(used) if len(used) == 1 else "Act"
        title = _stem(unit) + (suffix if _activation_names(unit) else "")
        wiring.merge(unit, Group.UNIT, title, "deconv" if "Deconv" in title else "conv")


def _unit(conv: Part, wiring: Wiring) -> list[Part]:
    parts = [conv]
    for wanted in (lambda part: part.kind is Step.NORM, _is_hidden_activation):
        passed = []
        part = wiring.after(parts[-1])
        while part and part.kind is Step.AFFINE:
            passed.append(part)
            part = wiring.after(part)
        if part and wanted(part):
            parts += [*passed, part]
    if len(parts) == 1:
        return []
    while (
        (part := wiring.after(parts[-1])) and part.kind is Step.AFFINE and part.weights
    ):
        parts.append(part)
    padding = wiring.before(conv)
    return [padding, *parts] if padding and padding.kind is Step.PAD else parts


def _is_hidden_activation(part: Part) -> bool:
    """A sigmoid or tanh after a convolution is a gate or a result."""
    return acts_as_activation(part) and not is_bounded(part.node)


def _stem(unit: list[Part]) -> str:
    is_transposed = any(part.kind is Step.DECONV for part in unit)
    norms = [type(part.node).__name__ for part in unit if part.kind is Step.NORM]
    norm = "".join("BN" if name == "BatchNorm" else "Norm" for name in norms)
    return ("Deconv" if is_transposed else "Conv") + norm


def _activation_names(unit: list[Part]) -> set[str]:
    names = set()
    for part in filter(acts_as_activation, unit):
        name = getattr(part.node, "op", type(part.node).__name__)
        is_known = name in _SPELT or isinstance(part.node, Unary)
        names.add(_SPELT.get(name, name) if is_known else "Act")
    return names
