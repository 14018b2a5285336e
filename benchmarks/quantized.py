"""Models from onnxruntime's quantizer on one thread, as a multiple of its time."""

from __future__ import annotations

import functools
import logging
import tempfile
from pathlib import Path

import torch
from onnxruntime import quantization
from onnxruntime.quantization import QuantType

import onnx_import
from benchmarks import zoo
from benchmarks.runtime import one_thread_session
from benchmarks.timing import fastest, print_header, print_row

SETTINGS = {
    "the defaults": {},
    "per channel": {"per_channel": True},
    "uint8 activations": {"activation_type": QuantType.QUInt8},
    "uint8 activations, reduced range": {
        "activation_type": QuantType.QUInt8,
        "reduce_range": True,
    },
}


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds: zoo.Feeds) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> dict | None:
        return next(self.feeds, None)


def compare(path: Path, feed: dict) -> tuple[float, float]:
    session, model = one_thread_session(path), onnx_import.load(path)
    calls = {
        "onnxruntime": functools.partial(session.run, None, feed),
        "generated": functools.partial(model, *map(torch.from_numpy, feed.values())),
    }
    unit, time = fastest(calls, rounds=15).values()
    return unit, time / unit


def main() -> None:
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    resnet = zoo.pretrained("AutoModelForImageClassification", "microsoft/resnet-18")
    net = zoo.first_output(resnet, ["pixel_values"])
    feeds = zoo.images("pixel_values", *[(1, 3, 224, 224)] * 3)
    print_header("ResNet-18 in QDQ form, with", "onnxruntime, ms", "generated")
    with tempfile.TemporaryDirectory() as folder:
        floats, integers = Path(folder, "float.onnx"), Path(folder, "qdq.onnx")
        zoo.export(net, feeds, floats, dynamo=False, dynamic={})
        for name, settings in SETTINGS.items():
            quantization.quantize_static(floats, integers, Samples(feeds), **settings)
            unit, ratio = compare(integers, feeds[0])
            print_row(name, f"{unit * 1e3:.3g}", f"{ratio:.2f}")


if __name__ == "__main__":
    main()
