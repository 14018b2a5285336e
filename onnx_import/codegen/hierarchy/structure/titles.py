"""Say what a block is, and what its children are for. In doubt, the plain name."""

from __future__ import annotations

from onnx_import.codegen.hierarchy.structure.parts import (
    BLOCKS,
    Group,
    Part,
    opened,
    weighted,
)
from onnx_import.codegen.naming.roles import Step, is_stft

_CONV, _POINTWISE, _DEPTHWISE = Step.CONV, Step.POINTWISE, Step.DEPTHWISE
# By their convolutions: the class, and the attribute of each.
_CONV_BLOCKS: dict[tuple[Step | None, ...], tuple[str, str]] = {
    (_POINTWISE, _DEPTHWISE, _POINTWISE): (
        "InvertedResidual",
        "expand depthwise project",
    ),
    (_DEPTHWISE, _POINTWISE): ("DepthwiseSeparable", "depthwise pointwise"),
    (_POINTWISE, _CONV, _POINTWISE): ("Bottleneck", ""),
    (_POINTWISE, _CONV): ("Bottleneck", ""),
}


def title_block(branch: list[Part], fallback: str) -> str:
    """The class name for a block whose main path is `branch`."""
    parts = [part for part in weighted(branch) if part.kind is not Group.GATE]
    if len(parts) == 1 and is_stft(parts[0].node):
        return "Spectrogram"
    if known := _CONV_BLOCKS.get(tuple(part.conv for part in parts)):
        for part, name in zip(parts, known[1].split()):
            part.name = name
        return known[0]
    modules = [part for part in parts if part.kind not in (Step.NORM, Step.AFFINE)]
    kinds = [part.conv or part.kind for part in modules]
    if kinds == [_DEPTHWISE, Group.MLP]:
        modules[0].name = "depthwise"
        return "DepthwiseMLPBlock"
    if kinds == [Group.MLP]:
        return "FeedForwardBlock"
    return "AttentionBlock" if kinds == [Group.ATTENTION] else fallback


def title_gate(gate: Part) -> None:
    gate.children = list(opened(gate.children, Group.UNIT, Group.MLP, Group.LOOSE))
    layers = [
        part for part in gate.children if part.layers and part.kind is not Step.NORM
    ]
    is_pooled = any(part.kind is Step.MEAN for part in gate.children)
    if is_pooled and len(layers) == 2:
        gate.title, gate.name = "SqueezeExcite", "se"
        layers[0].name, layers[1].name = "reduce", "expand"
    else:
        gate.title, gate.name = "ChannelGate" if is_pooled else "Gate", "gate"


def title_branches(block: Part) -> str:
    """For branches that are concatenated."""
    join = block.children[-1]
    inner = list(opened(block.children[:-1], Group.LIST, Group.COLLECTION, Group.LOOSE))
    if any(part.title == "DenseLayer" for part in inner):
        return "DenseBlock"
    if block.main in join.inputs and block.main and block.main.kind is not Step.SPLIT:
        return "ConcatBlock"
    has_blocks = any(part.kind in BLOCKS for part in inner)
    is_split = block.main is not None and block.main.kind is Step.SPLIT
    is_halved = len(join.inputs) == 2 or is_split
    is_plain = all(part.layers or part.kind is Step.LAYOUT for part in inner)
    if block.is_strided:
        return "ParallelDownsample"
    return "CrossStage" if has_blocks and is_halved and is_plain else "ParallelBranches"


def title_layer(sublayers: list[Part]) -> str:
    """For residual branches in a row that end with an MLP. Names their norms."""
    for sublayer in sublayers:
        parts = list(opened(sublayer.children, Group.LOOSE))
        cores = [p for p in parts if p.kind in (Group.ATTENTION, Group.MLP)]
        if len(cores) != 1:
            continue
        if sublayer is not sublayers[-1] and cores[0].kind is Group.MLP:
            is_across = any(part.kind is Step.LAYOUT for part in parts)
            cores[0].name = "token_mlp" if is_across else "first_mlp"
        for norm in (part for part in parts if part.kind is Step.NORM):
            prefix = "post_" if norm.order > cores[0].order else ""
            norm.name = f"{prefix}{cores[0].name}_norm"
    is_attending = any(sublayer.title == "AttentionBlock" for sublayer in sublayers)
    return "TransformerBlock" if is_attending else "MixerBlock"
