"""The runtimes that say what an ONNX model computes."""

from __future__ import annotations

import contextlib
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

from onnx_import.ir.core.transforms import Array
from onnx_import.ir.load import ModelFile, protos
from onnx_import.verify.genai import has_experts_for_cuda
from onnx_import.verify.report import CannotCheck, brief
from onnx_import.verify.runnable import write_runnable

Feed = dict[str, Any]
Run = Callable[[Feed], dict[str, Any]]  # values by name, in and out

_LEAST_PATIENCE = 60.0  # seconds
_PATIENCE = 100  # times the first run


class Rejected(Exception):
    """The runtime does not take this model, or these inputs."""


def _start_onnxruntime(path: Path, model: onnx.ModelProto) -> Run:
    import onnxruntime

    for value in (*protos.fed_inputs(model), *model.graph.output):
        kind = protos.tensor_type(value.type)
        if kind is not None and kind.elem_type >= onnx.TensorProto.BFLOAT16:
            raise TypeError(f"its Python API cannot carry the type of {value.name!r}")
    if has_experts_for_cuda(model):
        raise TypeError("its CPU kernel misreads experts that are stored for CUDA")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"]
    )
    names = [output.name for output in session.get_outputs()]
    limit = threading.TIMEOUT_MAX

    def run(feed: Feed) -> dict[str, Any]:
        """Odd values can keep a Loop from ending, so later runs have a time limit."""
        nonlocal limit
        settings = onnxruntime.RunOptions()
        settings.log_severity_level = 4
        timer = threading.Timer(limit, setattr, (settings, "terminate", True))
        start = time.monotonic()
        timer.start()
        try:
            values = session.run(names, feed, settings)
        finally:
            timer.cancel()
        if limit == threading.TIMEOUT_MAX:
            limit = max(_LEAST_PATIENCE, _PATIENCE * (time.monotonic() - start))
        return dict(zip(names, values))

    return run


def _start_reference(path: Path, model: onnx.ModelProto) -> Run:
    from onnx.reference import ReferenceEvaluator

    evaluator = ReferenceEvaluator(onnx.load(path))
    return lambda feed: dict(zip(evaluator.output_names, evaluator.run(None, feed)))


@dataclass(frozen=True)
class Runtime:
    name: str
    _start: Callable[[Path, onnx.ModelProto], Run]

    @contextlib.contextmanager
    def open(
        self,
        file: ModelFile,
        *,
        expose: Sequence[str] = (),
        disturb: Callable[[Array], Array] | None = None,
        edit: Callable[[onnx.ModelProto], None] | None = None,
    ) -> Iterator[Run]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                path = write_runnable(
                    file, Path(folder), expose=expose, disturb=disturb, edit=edit
                )
            except OSError as error:
                raise CannotCheck(
                    f"no room for a copy of the model: {error}"
                ) from error
            with _rejecting():
                run = self._start(path, file.proto)
            yield _rejecting()(run)


@contextlib.contextmanager
def _rejecting() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # neither runtime has a base class for its errors
        raise Rejected(brief(error)) from error


ONNXRUNTIME = Runtime("onnxruntime", _start_onnxruntime)
REFERENCE = Runtime("onnx.reference", _start_reference)
