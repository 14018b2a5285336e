"""onnxruntime as the benchmarks run it."""

from __future__ import annotations

from pathlib import Path

import onnxruntime


def one_thread_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model, options)
