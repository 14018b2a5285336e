"""The two calls that generate text: a prompt on an empty cache, then one token."""

from __future__ import annotations

from typing import Any

import numpy as np

from onnx_import.verify.decoder import Decoder
from onnx_import.verify.oracle import Feed


def prompt_feed(decoder: Decoder, feed: Feed) -> Feed:
    """`feed`, which the model accepts, as it would be with nothing in the cache."""
    cache = {}
    for entry in decoder.cache:
        if entry.axis is not None:
            cache[entry.past] = feed[entry.past].take([], entry.axis)
        elif entry.present:
            cache[entry.past] = np.zeros_like(feed[entry.past])
    return _call(decoder, feed | cache, past=0)


def step_feed(decoder: Decoder, prompt: Feed, outputs: dict[str, Any]) -> Feed:
    """The call after `prompt`, on the cache that it gave."""
    cache = {e.past: outputs[e.present] for e in decoder.cache if e.present}
    tokens = prompt[decoder.tokens]
    feed = prompt | cache | {decoder.tokens: tokens[:, :1]}
    return _call(decoder, feed, past=tokens.shape[1])


def _call(decoder: Decoder, feed: Feed, past: int) -> Feed:
    batch, new = feed[decoder.tokens].shape[:2]
    values: Feed = {}
    if decoder.mask and feed[decoder.mask].ndim == 2:
        values[decoder.mask] = np.ones((batch, past + new))
    for name in decoder.positions:
        shape = (*feed[name].shape[:-1], new)
        values[name] = np.broadcast_to(np.arange(past, past + new), shape)
    if decoder.cache_switch:
        values[decoder.cache_switch] = np.full_like(
            feed[decoder.cache_switch], past > 0
        )
    return feed | {name: v.astype(feed[name].dtype) for name, v in values.items()}
