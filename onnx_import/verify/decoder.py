"""Which inputs of a decoder are its tokens, mask, positions and cache.

A file does not declare these roles. They are read from the names that optimum and
onnxruntime-genai give.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import onnx

from onnx_import.ir.load import protos

_TOKENS = ("input_ids", "decoder_input_ids", "inputs_embeds")
_MASKS = ("decoder_attention_mask", "attention_mask")
_POSITIONS = ("position_ids", "cache_position")
_PAST = re.compile(r"past(_key_values)?(?=[._])")


@dataclass(frozen=True)
class CacheEntry:
    past: str  # the input
    present: str | None  # the output that holds its next value, if any does
    axis: int | None  # along which it grows; None for a state or an encoder's keys


@dataclass(frozen=True)
class Decoder:
    tokens: str  # ids or embeddings, as [batch, new tokens, ...]
    mask: str | None  # as [batch, past and new tokens]
    positions: tuple[str, ...]  # as [..., new tokens]
    cache: tuple[CacheEntry, ...]
    cache_switch: str | None  # a merged decoder's flag, false while the cache is empty
    head_size: dict[str, int]  # by the name of a dimension that leaves it open


def find_decoder(model: onnx.ModelProto) -> Decoder | None:
    """None unless the model takes tokens and a cache that grows with them."""
    shapes = {
        value.name: [*map(protos.declared_size, value.type.tensor_type.shape.dim)]
        for value in protos.fed_inputs(model)
    }
    outputs = {value.name for value in model.graph.output}

    def first(*names: str) -> str | None:
        return next((name for name in names if name in shapes), None)

    cache, open_sizes = [], set()
    for name, shape in shapes.items():
        if not _PAST.match(name) or len(shape) < 2:
            continue
        presents = (_PAST.sub(prefix, name) for prefix in ("present", r"present\1"))
        present = next((output for output in presents if output in outputs), None)
        axis = _growing_axis(shape) if present and "encoder" not in name else None
        cache.append(CacheEntry(name, present, axis))
        if axis not in (None, len(shape) - 1) and isinstance(shape[-1], str):
            open_sizes.add(shape[-1])
    tokens = first(*_TOKENS)
    if tokens is None or len(shapes[tokens]) < 2:
        return None
    if all(entry.axis is None for entry in cache):
        return None
    head_size = _head_size(model)
    return Decoder(
        tokens,
        first(*_MASKS),
        tuple(name for name in _POSITIONS if name in shapes),
        tuple(cache),
        first("use_cache_branch"),
        dict.fromkeys(open_sizes, head_size) if head_size else {},
    )


def _growing_axis(shape: list[int | str | None]) -> int | None:
    dynamic = [a for a in range(1, len(shape)) if not isinstance(shape[a], int)]
    named = [axis for axis in dynamic if re.search("past|seq", str(shape[axis]))]
    return next(iter(named or dynamic), None)


def _head_size(model: onnx.ModelProto) -> int | None:
    """The width of the projection after each attention, shared among its heads."""
    constants = protos.constants(model)
    heads = {
        node.output[0]: count
        for node in model.graph.node
        if (count := protos.int_attribute(node, "num_heads"))
    }
    sizes = set()
    for node in model.graph.node:
        if node.op_type == "MatMulNBits" and node.input[0] in heads:
            sizes.add(protos.int_attribute(node, "K") // heads[node.input[0]])
        elif node.op_type == "MatMul" and node.input[0] in heads:
            if weight := constants.get(node.input[1]):
                sizes.add(weight.dims[0] // heads[node.input[0]])
    return sizes.pop() if len(sizes) == 1 else None
