"""Running a call at once: it is traced, converted as a model of one node, and cached."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from onnx_import.convert import prepare, translate
from onnx_import.errors import InternalError, OnnxImportError, OperatorError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.types import MapType, SequenceType, TensorType, Type
from onnx_import.ops import _schemas as schemas
from onnx_import.ops._recorder import (
    Recorder,
    active,
    failure,
    holds_tensors,
    joined,
)
from onnx_import.ops._symbolic import Symbolic
from onnx_import.options import Options
from onnx_import.output.torch_values import to_torch

CACHE_SIZE = 2048
_OPTIONS = Options(flat=True, fuse=False)


def apply(
    function: Any,
    op_type: str,
    inputs: Sequence[Any],
    /,
    outputs: int = 1,
    **keywords: Any,
) -> Any:
    """The body of every generated `function`: one result, or a tuple of several."""
    defaults = function.__kwdefaults__ or {}
    attributes = {
        name: value
        for name, value in keywords.items()
        if value is not defaults.get(name) and value is not None
    }
    recorder = active.get()
    if recorder is None:
        # torch.compile must not follow a call into the converter.
        call = torch.compiler.disable(run) if torch.compiler.is_compiling() else run
        return call(op_type, inputs, attributes, outputs)
    results = recorder.add(op_type, inputs, attributes, outputs)
    return results[0] if outputs == 1 else tuple(results)


def apply_split(
    function: Any, op_type: str, inputs: Sequence[Any], /, **keywords: Any
) -> tuple[Any, ...]:
    """A tuple, also of one part."""
    lengths = inputs[1]
    count = keywords["num_outputs"] if lengths is None else len(lengths)
    if not count or count < 0:
        raise failure(op_type, inputs, "it needs either split or num_outputs")
    parts = apply(function, op_type, inputs, count, **keywords)
    return (parts,) if count == 1 else parts


def run(
    op_type: str, inputs: Sequence[Any], attributes: Mapping[str, Any], count: int = 1
) -> Any:
    """Python values are compiled in. Their pickle is the key: it tells 1 from 1.0."""
    kinds: list[Any] = []
    arguments, device = [], None
    for operand in inputs:
        if isinstance(operand, torch.Tensor):
            kinds.append((operand.dtype, operand.shape))
            arguments.append(operand)
            device = device or operand.device
        elif operand is None:
            kinds.append(None)
        elif typed := _typed(op_type, len(kinds), inputs):
            kinds.append(typed[0])
            arguments.append(typed[1])
        else:
            kinds.append(pickle.dumps(operand))
    settings = pickle.dumps(attributes) if attributes else b""
    forward = _compile(op_type, count, settings, device, *kinds)
    try:
        return forward(*arguments)
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, LookupError, ValueError) as error:
        raise failure(op_type, inputs, error) from error


def _typed(op_type: str, index: int, inputs: Sequence[Any]) -> tuple[Type, Any] | None:
    """The type and the argument for what is neither a torch tensor nor a Python value."""
    operand = inputs[index]
    if isinstance(operand, int | float):
        return None
    if isinstance(operand, Symbolic):
        raise OperatorError(f"{operand!r} belongs to a trace that has ended")
    if isinstance(operand, np.ndarray | np.generic):
        return TensorType(_dtype(operand), operand.shape), to_torch(operand)
    if isinstance(operand, dict) and operand:
        key, item = next(iter(operand.items()))
        kinds = {int: DType.INT64, float: DType.FLOAT32, str: DType.STRING}
        return MapType(kinds[type(key)], TensorType(kinds[type(item)], ())), operand
    if not holds_tensors(operand):
        return None
    if not schemas.takes_sequence(op_type, index):
        vector = joined(operand, run)
        return TensorType(_dtype(vector), (len(operand),)), vector
    if len({getattr(item, "dtype", None) for item in operand}) > 1:
        raise failure(op_type, inputs, "a sequence holds tensors of one element type")
    return SequenceType(TensorType(_dtype(operand[0]))), to_torch(list(operand))


def _dtype(tensor: Any) -> DType:
    is_torch = isinstance(tensor, torch.Tensor)
    return schemas.dtype_of(tensor.dtype) if is_torch else DType.of(tensor.dtype)


@functools.lru_cache(maxsize=CACHE_SIZE)
def _compile(
    op_type: str, count: int, settings: bytes, device: torch.device | None, *kinds: Any
) -> Callable[..., Any]:
    recorder, inputs = Recorder(), []
    for kind in kinds:
        if isinstance(kind, tuple):
            kind = TensorType(schemas.dtype_of(kind[0]), tuple(kind[1]))
        if isinstance(kind, bytes):
            inputs.append(pickle.loads(kind))
        else:
            inputs.append(None if kind is None else recorder.input(kind))
    attributes = pickle.loads(settings) if settings else {}
    model = recorder.model(op_type, recorder.add(op_type, inputs, attributes, count))
    try:
        translation = translate(prepare(model, _OPTIONS), _OPTIONS, check_sizes=False)
    except InternalError:
        raise
    except OnnxImportError as error:
        raise failure(op_type, inputs, error) from None
    namespace: dict[str, Any] = {}
    exec(
        compile(translation.source, f"<{op_type}>", "exec", dont_inherit=True),
        namespace,
    )
    # The module outlives the caller's mode, and must not use up their random numbers.
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        module = namespace[_OPTIONS.class_name]()
        weights = {t.key: to_torch(t.data.read()) for t in translation.tensors}
        module.load_state_dict(weights, assign=True)
        return module.to(device).requires_grad_(False).eval().forward
