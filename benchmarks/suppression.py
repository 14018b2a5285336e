"""NonMaxSuppression on one thread against onnxruntime, for boxes that crowd on objects."""

from __future__ import annotations

import numpy as np
import onnx
import torch

import onnx_import
from benchmarks.runtime import one_thread_session
from benchmarks.timing import fastest, print_header, print_row

MODEL = """<ir_version: 10, opset_import: ["": 21]>
main (float[1,N,4] boxes, float[1,C,N] scores) => (int64[K,3] kept)
<int64[1] limit = {300}, float[1] overlap = {0.5}, float[1] least = {0.25}> {
    kept = NonMaxSuppression(boxes, scores, limit, overlap, least)
}"""
BOXES, OBJECTS = 8400, 20


def detections(classes: int, candidates: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    owner = random.integers(OBJECTS, size=BOXES)
    corners = random.uniform(0, 600, (OBJECTS, 2))
    corners = np.hstack([corners, corners + random.uniform(20, 120, (OBJECTS, 2))])
    boxes = corners[owner] + random.normal(0, 8, (BOXES, 4))
    scores = np.zeros((1, classes, BOXES), np.float32)
    chosen = random.choice(scores.size, candidates, replace=False)
    scores.flat[chosen] = random.uniform(0.3, 1, candidates)
    return {"boxes": boxes[None].astype(np.float32), "scores": scores}


def main() -> None:
    torch.set_num_threads(1)
    proto = onnx.parser.parse_model(MODEL)
    model = onnx_import.load(proto)
    session = one_thread_session(proto.SerializeToString())
    print_header("Classes", "Scores over the threshold", "onnxruntime, ms", "generated")
    for classes, candidates in [(1, 1000), (80, 500), (80, 20_000), (80, 80 * BOXES)]:
        feed = detections(classes, candidates)
        inputs = [*map(torch.from_numpy, feed.values())]
        assert np.array_equal(model(*inputs), session.run(None, feed)[0])
        calls = {
            "onnxruntime": lambda feed=feed: session.run(None, feed),
            "generated": lambda inputs=inputs: model(*inputs),
        }
        unit, time = fastest(calls, rounds=15).values()
        print_row(classes, f"{candidates:,}", f"{unit * 1e3:.3g}", f"{time / unit:.1f}")


if __name__ == "__main__":
    main()
