"""From a Python function to a model."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import onnx
import torch

from onnx_import.codegen.python.namespace import identifier
from onnx_import.errors import OperatorError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.sizes import unknown
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.edit.names import rename_interface
from onnx_import.ops._recorder import TENSORS, Recorder
from onnx_import.ops._schemas import dtype_of
from onnx_import.ops._structure import leaves, map_leaves


@dataclass(frozen=True)
class TensorSpec:
    """An input to trace with. A name among its sizes stands for one that may vary."""

    dtype: torch.dtype
    shape: Sequence[int | str]

    def __post_init__(self) -> None:
        if not isinstance(self.dtype, torch.dtype) or not all(
            size >= 0 if isinstance(size, int) else isinstance(size, str)
            for size in self.shape
        ):
            raise OperatorError(f"{self} needs a torch dtype, and sizes or their names")


def trace(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> onnx.ModelProto:
    """Call `fn` on symbolic values, and return the model of the operators that it used.

    Each tensor or `ops.TensorSpec` in the arguments becomes an input, also inside tuples,
    lists, dicts and dataclasses. Other arguments are passed as they are.
    """
    recorder = Recorder(_weight_names(getattr(fn, "__self__", fn)))
    named_size = functools.cache(unknown)

    def declare(name: str, x: Any) -> Any:
        dtype = (
            dtype_of(x.dtype) if isinstance(x.dtype, torch.dtype) else DType.of(x.dtype)
        )
        shape = tuple(named_size(n) if isinstance(n, str) else n for n in x.shape)
        return recorder.input(TensorType(dtype, shape), name)

    signature = inspect.signature(fn.forward if isinstance(fn, torch.nn.Module) else fn)
    call = signature.bind(*args, **kwargs)
    call.arguments = map_leaves(declare, call.arguments, (TensorSpec, *TENSORS))
    with recorder.recording():
        results = leaves(fn(*call.args, **call.kwargs), (*TENSORS, int, float))
        if not results:
            raise OperatorError("the traced function must return a tensor")
        title = getattr(fn, "__name__", type(fn).__name__)
        model = recorder.model(identifier(title), [result for _, result in results])
    names = (recorder.names.claim(identifier(path, "output")) for path, _ in results)
    rename_interface(
        model.graph, {o.name: n for o, n in zip(model.graph.output, names)}
    )
    return model


def _weight_names(owner: object) -> dict[int, str]:
    if not isinstance(owner, torch.nn.Module):
        return {}
    return {id(t): name for name, t in owner.state_dict(keep_vars=True).items()}
