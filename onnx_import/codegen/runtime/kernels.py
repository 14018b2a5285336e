"""What the layers need to run torch's CPU kernels for integer weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils.weak import WeakIdKeyDictionary

COPIES = WeakIdKeyDictionary()


def is_cpu_inference(x: Tensor) -> bool:
    """Kernels are for float32 on a CPU, and have no derivative and no export."""
    is_exported = torch.compiler.is_exporting() or torch.jit.is_tracing()
    if torch.is_grad_enabled() or is_exported:
        return False
    is_float32 = x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return x.is_cpu and is_float32 and forward_ad._current_level < 0


def cpu_operator(like: Callable[..., Tensor], function: Callable[..., Tensor]) -> Any:
    """Have torch.compile call `function`, and trace only `like` for the result's shape."""
    name = f"{function.__name__}_{id(function)}"  # another file may define it too
    key, library = f"model::{name}", torch.library
    library.define(key, library.infer_schema(function, mutates_args=()))
    library.impl(key, "cpu", function)
    library.register_fake(key, like)
    return getattr(torch.ops.model, name).default


def empty_product(x: Tensor, weight: Tensor, *_: Any) -> Tensor:
    return x.new_empty(*x.shape[:-1], len(weight))


def fingerprint(weight: Tensor) -> object:
    if weight.is_inference():  # these do not count their changes
        return weight.numpy().tobytes()
    return weight.untyped_storage(), weight.data_ptr(), weight._version


def packed_copy(pack: Callable[..., Any], *weights: Tensor) -> Any:
    """`pack(*weights)`, kept until they change or are freed."""
    state, copy = [*map(fingerprint, weights)], COPIES.get(weights[0])
    if copy is None or copy[0] != state:
        copy = COPIES[weights[0]] = state, pack(*weights)
    return copy[1]
