"""Tiny decoders with random weights, and a plain loop over onnxruntime to judge them.

The files in `models/decoders` were written by optimum-onnx 0.1 and by the model builder
of onnxruntime-genai 0.18. Each has 64 tokens.
"""

import functools
from pathlib import Path

import numpy as np
import onnx
import torch

import onnx_import
from tests.harness import session

DECODERS = Path(__file__).parent / "models" / "decoders"
NAMES = ["optimum_llama", "genai_llama_int4", "genai_lfm2"]
PROMPTS = torch.tensor([[5, 17, 33, 9, 41], [60, 3, 3, 28, 11]])
GENAI_HEAD_SIZE = 16


@functools.cache
def loaded(name):
    """Shared between tests, so not to be changed."""
    return onnx_import.load(DECODERS / f"{name}.onnx")


def call(runtime, known):
    feed = {value.name: known[value.name] for value in runtime.get_inputs()}
    names = [value.name for value in runtime.get_outputs()]
    return dict(zip(names, runtime.run(None, feed)))


def empty_cache(runtime, batch):
    sizes = {"kv_cache_dim": GENAI_HEAD_SIZE, "batch_size": batch}
    return {
        value.name: np.zeros(
            [n if isinstance(n, int) else sizes.get(n, 0) for n in value.shape], "f"
        )
        for value in runtime.get_inputs()
        if value.name.startswith("past")
    }


def following(tokens, new):
    positions = np.arange(tokens.shape[1])[None, -new:].repeat(len(tokens), 0)
    return {
        "input_ids": tokens[:, -new:],
        "attention_mask": np.ones_like(tokens),
        "position_ids": positions,
    }


def greedy(files, prompt, count, **known):
    """The first file reads the prompt, and the last one each later token."""
    runtimes = [session(onnx.load(file)) for file in files]
    tokens, new = prompt.numpy(), prompt.shape[1]
    known |= empty_cache(runtimes[0], len(tokens))
    for index in range(count):
        results = call(runtimes[-1 if index else 0], known | following(tokens, new))
        for past in ("past", "past_key_values"):
            known |= {name.replace("present", past): x for name, x in results.items()}
        tokens, new = np.hstack([tokens, results["logits"][:, -1:].argmax(-1)]), 1
    return tokens.tolist()
