"""How several graphs generate together: an encoder, a first call, and the later calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from onnx_import.ir.analysis.interface import Interface
from onnx_import.ir.analysis.states import State, counterpart, fits
from onnx_import.ir.core.graph import MainGraph, Value


@dataclass(frozen=True)
class Pipeline:
    """Graphs are given by their index. A merged decoder is both `first` and `later`."""

    interfaces: list[Interface]
    encoder: int | None
    first: int
    later: int
    handed: dict[int, State]  # the state of `later` that each output of `first` starts
    # For each further input of the decoders: an output of the encoder, or its mask (None).
    context: dict[Value, int | None]


def find_pipeline(
    graphs: Sequence[MainGraph], interfaces: Sequence[Interface]
) -> Pipeline | None:
    """None unless every graph and every input has its part in it."""
    decoders = [i for i, each in enumerate(interfaces) if each.logits is not None]
    stateful = [i for i in decoders if interfaces[i].states]
    if len(stateful) != 1:
        return None
    (later,) = stateful
    starts = {i: _handed(graphs[i], graphs[later], interfaces[later]) for i in decoders}
    first = next((i for i in decoders if i != later and starts[i]), later)
    rest = [i for i in range(len(graphs)) if i not in (first, later)]
    encoder = rest[0] if rest else None
    if rest[1:] or not starts[first]:
        return None
    interfaces = list(interfaces)
    interfaces[later] = _agreeing(interfaces[later], interfaces[first])
    context: dict[Value, int | None] = {}
    for value in (*interfaces[first].others, *interfaces[later].others):
        outputs = graphs[encoder].outputs if encoder is not None else []
        fitting = [i for i, output in enumerate(outputs) if fits(value, output)]
        if _is_mask(value) and encoder is not None:
            context[value] = None
        elif len(fitting) == 1:
            context[value] = fitting[0]
        else:
            return None
    if encoder is not None and not _encodes(graphs[encoder], context):
        return None
    return Pipeline(interfaces, encoder, first, later, starts[first], context)


def _handed(
    first: MainGraph, later: MainGraph, interface: Interface
) -> dict[int, State]:
    """Nothing flows between files, so they name a state's output alike. Empty if not."""
    example = next(state for state in interface.states if not state.is_kept)
    handed = {}
    for state in interface.states:
        if state.present is None:
            name = counterpart(later, example, state.past)
        else:
            name = later.output_names[state.present]
        if name not in first.output_names:
            return {}
        handed[first.output_names.index(name)] = state
    return dict(sorted(handed.items()))


def _agreeing(later: Interface, first: Interface) -> Interface:
    """Without the encoder's output beside it, the encoder's mask passes for the decoder's."""
    if later.mask and later.mask.name in [value.name for value in first.others]:
        return replace(later, mask=None, others=(*later.others, later.mask))
    return later


def _is_mask(value: Value) -> bool:
    return value.rank == 2 and not value.dtype.is_float


def _encodes(encoder: MainGraph, context: dict[Value, int | None]) -> bool:
    """Whether it takes one input, with a mask if any, and the decoders read its result."""
    masks = encoder.inputs[1:]
    is_read = any(index is not None for index in context.values())
    has_mask = len(masks) == 1 and _is_mask(masks[0])
    is_unmasked = not masks and None not in context.values()
    return bool(encoder.inputs) and is_read and (has_mask or is_unmasked)
