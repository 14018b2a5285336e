"""The two calls that generate text: a prompt on an empty cache, then one token."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from onnx_import.ir.analysis.interface import Interface, find_interface
from onnx_import.ir.core.graph import Value
from onnx_import.ir.load import ModelFile, protos
from onnx_import.ir.reader.build import build_graph
from onnx_import.verify.oracle import Feed
from onnx_import.verify.sizes import Axis


@dataclass(frozen=True)
class Decoder:
    interface: Interface
    tokens: Value
    outputs: list[str]

    @classmethod
    def find(cls, file: ModelFile) -> Decoder | None:
        """None unless the model takes tokens and states."""
        if min(len(protos.fed_inputs(file.proto)), len(file.proto.graph.output)) < 2:
            return None
        graph = build_graph(file)
        interface = find_interface(graph)
        if interface.tokens is None or not interface.states:
            return None
        return cls(interface, interface.tokens, graph.output_names)

    @property
    def open_sizes(self) -> dict[Axis, int]:
        """The sizes that the states must have, also where the file leaves them free."""
        return {
            (state.past.name, axis): size
            for state in self.interface.states
            for axis, size in enumerate(state.start)
            if size
        }

    @property
    def sums(self) -> dict[Axis, list[Axis]]:
        """The mask is as long as the cache and the new tokens together."""
        mask, states = self.interface.mask, self.interface.states
        past = [(s.past.name, s.axis) for s in states if s.axis is not None]
        if mask is None or not past:
            return {}
        return {(mask.name, 1): [past[0], (self.tokens.name, 1)]}

    def prompt_feed(self, feed: Feed) -> Feed:
        """`feed`, which the model accepts, as it would be with nothing in the cache."""
        cache = {}
        for state in self.interface.states:
            name = state.past.name
            if state.axis is not None:
                cache[name] = feed[name].take([], state.axis)
            elif not state.is_kept:
                cache[name] = np.zeros_like(feed[name])
        return self._call(feed | cache, past=0)

    def step_feed(self, prompt: Feed, outputs: dict[str, Any]) -> Feed:
        """The call after `prompt`, on the cache that it gave."""
        cache = {
            state.past.name: outputs[self.outputs[state.present]]
            for state in self.interface.states
            if state.present is not None
        }
        tokens = prompt[self.tokens.name]
        feed = prompt | cache | {self.tokens.name: tokens[:, :1]}
        return self._call(feed, past=tokens.shape[1])

    def _call(self, feed: Feed, past: int) -> Feed:
        batch, new = feed[self.tokens.name].shape[:2]
        values: Feed = {}
        if mask := self.interface.mask:
            values[mask.name] = np.ones((batch, past + new))
        for value in self.interface.positions:
            shape = (*feed[value.name].shape[:-1], new)
            values[value.name] = np.broadcast_to(np.arange(past, past + new), shape)
        if switch := self.interface.switch:
            values[switch.name] = np.full_like(feed[switch.name], past > 0)
        return feed | {name: v.astype(feed[name].dtype) for name, v in values.items()}
