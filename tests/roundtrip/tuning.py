"""Stand-ins for fine-tuning, and the check that a file follows a module."""

import numpy as np
import onnx
import onnxruntime
import torch

import onnx_import
from onnx_import.output import import_source
from onnx_import.output.torch_values import to_numpy, to_torch
from tests.harness import make_feeds


def generated(model, folder, **options):
    source = onnx_import.generate(model, folder, **options)
    return import_source(source).Model.from_pretrained()


def nudge(module, share=0.1):
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for weight in module.parameters():
            noise = torch.randn(weight.shape, generator=generator)
            weight += share * noise * (weight.abs() + 0.05)
    return module


def results(module, feed):
    with torch.no_grad():
        result = to_numpy(module(*map(to_torch, feed.values())))
    return result if isinstance(result, list) else [result]


def run_file(path, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(path, options).run(None, feed)


def assert_close(actual, expected, tolerance):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_allclose(
            a, b, tolerance, tolerance * np.abs(b).max(), strict=True
        )


def outline(model):
    operators = [node.op_type.partition("_tuned")[0] for node in model.graph.node]
    return [*model.graph.output], [*model.opset_import], operators


def assert_round_trip(model, folder, feed=None, **options):
    """Untouched weights give the same file, and tuned ones the module's results."""
    feed = feed or make_feeds(model)[0]
    onnx.save(model, old := folder / "old.onnx")
    module, new = generated(old, folder / "out", **options), folder / "new.onnx"
    assert not onnx_import.update(old, folder / "out", new).changed
    assert new.read_bytes() == old.read_bytes()

    before = results(module, feed)
    report = onnx_import.update(old, folder / "out", new, weights=nudge(module))
    after = results(module, feed)
    assert not all(map(np.array_equal, before, after))
    assert_close(after, run_file(new, feed), 1e-4)
    assert outline(onnx.load(new)) == outline(model)
    return report
