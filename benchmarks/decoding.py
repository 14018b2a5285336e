"""Milliseconds for each generated token on one thread, against onnxruntime.

Each folder holds a `model.onnx` from onnxruntime-genai's builder.
"""

from __future__ import annotations

import argparse
import functools
import json
from pathlib import Path

import numpy as np
import onnxruntime
import torch

import onnx_import
from benchmarks.plotting import plot
from benchmarks.runtime import one_thread_session
from benchmarks.timing import Call, fastest, print_header, print_row

PROMPT = np.array([[5, 17, 33, 9, 41]])
TOKENS = 48


def greedy(session: onnxruntime.InferenceSession, empty: np.ndarray) -> None:
    names = [info.name for info in session.get_inputs() if "past" in info.name]
    past, new = dict.fromkeys(names, empty), PROMPT
    outputs = ["logits", *(n.replace("past_key_values", "present") for n in names)]
    for index in range(TOKENS):
        mask = np.ones((1, PROMPT.shape[1] + index), np.int64)
        feed = {"input_ids": new, "attention_mask": mask, **past}
        logits, *present = session.run(outputs, feed)
        past, new = dict(zip(names, present)), logits[:, -1:].argmax(-1)


def calls_of(folder: Path, with_compile: bool = False) -> dict[str, Call]:
    path = folder / "model.onnx"
    session = one_thread_session(path)
    sizes = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
    empty = np.zeros((1, sizes["num_key_value_heads"], 0, sizes["head_size"]), "f4")
    models = {"generated": onnx_import.load(path)}
    if with_compile:
        torch.compiler.reset()
        models["compiled"] = model = onnx_import.load(path)
        model.step = torch.compile(model.step, fullgraph=True)
    calls: dict[str, Call] = {"onnxruntime": functools.partial(greedy, session, empty)}
    for name, model in models.items():
        prompt = torch.from_numpy(PROMPT)
        calls[name] = functools.partial(model.generate, prompt, max_new_tokens=TOKENS)
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--compile", action="store_true", help="add a compiled step")
    parser.add_argument("--plot", type=Path, help="an image file to write")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    contenders = ["generated", "compiled"] if arguments.compile else ["generated"]
    print_header("Model", "onnxruntime, ms a token", *contenders)
    ratios = {}
    for folder in arguments.folders:
        times = fastest(calls_of(folder, arguments.compile), rounds=5)
        unit = times.pop("onnxruntime")
        ratios[folder.name] = {name: time / unit for name, time in times.items()}
        cells = (f"{ratio:.2f}" for ratio in ratios[folder.name].values())
        print_row(folder.name, f"{unit / TOKENS * 1e3:.3g}", *cells)
    if arguments.plot:
        plot(ratios, "generate()", arguments.plot)


if __name__ == "__main__":
    main()
