"""A user's tuned weights: reading them, and checking that they fit."""

from __future__ import annotations

import os
import pickle
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from onnx_import.errors import WeightsError, listed
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array
from onnx_import.output.saved import read_saved

Tensors: TypeAlias = dict[str, TensorData]
_PIECE_BYTES = 1 << 24


def read_checkpoint(weights: Any) -> Tensors:
    """From a safetensors or torch.save file, a state_dict or a module."""
    if not isinstance(weights, str | os.PathLike):
        return _from_torch(weights, "the module")
    path = Path(weights)
    if path.is_dir():
        raise WeightsError(f"{path} is a folder. Give the file that holds the weights.")
    if not path.is_file():
        raise WeightsError(f"{path} does not exist.")
    if not zipfile.is_zipfile(path) or path.suffix == ".safetensors":
        return read_saved(path).tensors
    try:
        import torch

        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (ImportError, pickle.UnpicklingError, RuntimeError) as error:
        raise WeightsError(
            f"{path} cannot be read as a state_dict: {str(error).splitlines()[0][:120]}\n"
            "It needs torch, and must come from torch.save(model.state_dict(), path)."
        ) from None
    return _from_torch(state, str(path))


def _from_torch(state: Any, label: str) -> Tensors:
    import torch

    from onnx_import.output.torch_values import to_numpy

    if isinstance(state, torch.nn.Module):
        state = state.state_dict()
    if not isinstance(state, Mapping) or not all(map(torch.is_tensor, state.values())):
        raise WeightsError(
            f"{label} holds more than tensors by their keys. Save model.state_dict() alone."
        )

    def lazy(tensor: torch.Tensor) -> TensorData:
        dtype = DType.of(to_numpy(tensor.new_empty(0, device="cpu")).dtype)
        return TensorData(dtype, tuple(tensor.shape), lambda: to_numpy(tensor.cpu()))

    return {key: lazy(tensor) for key, tensor in state.items()}


def shapes_of(tensors: Mapping[str, TensorData]) -> dict[str, tuple[int, ...]]:
    return {key: data.shape for key, data in tensors.items()}


def require_fit(tuned: Tensors, shapes: Mapping[str, tuple[int, ...]]) -> None:
    extra = [key for key in tuned if key not in shapes]
    missing = [key for key in shapes if key not in tuned]
    if adapters := [key for key in extra if re.search(r"lora_|\.base_layer\.", key)]:
        raise WeightsError(
            f"the weights hold a LoRA adapter that is not merged ({adapters[0]}). Merge it "
            "into the model first, in peft with model.merge_and_unload(), and save that."
        )
    if extra and missing and (prefix := _wrapper_prefix(extra, missing)):
        raise WeightsError(
            f"the keys start with {prefix!r}, which a wrapper such as torch.compile or "
            "DistributedDataParallel adds. Save the state_dict of the model inside it."
        )
    if extra or missing:
        faults = [f"lack {listed(missing)}"] if missing else []
        faults += [f"have {listed(extra)}, which the model does not"] if extra else []
        raise WeightsError(
            f"the weights {', and '.join(faults)}. Save the whole state_dict of the generated "
            "module, with no layers added. If they are for other options or an earlier "
            "release, run `onnx-import migrate` first."
        )
    for key, shape in shapes.items():
        if tuned[key].shape != shape:
            raise WeightsError(
                f"{key} has the shape {list(tuned[key].shape)}, and the model's has "
                f"{list(shape)}. A graph keeps its shapes, so ship a resized model with "
                "torch.onnx.export."
            )


def _wrapper_prefix(extra: Sequence[str], missing: Sequence[str]) -> str:
    prefixes = (
        key.removesuffix(missing[0]) for key in extra if key.endswith(f".{missing[0]}")
    )
    return next((p for p in prefixes if all(key.startswith(p) for key in extra)), "")


def in_type(key: str, tuned: TensorData, dtype: DType) -> TensorData:
    """A float tensor may have been trained in another precision."""
    if tuned.dtype is dtype:
        return tuned
    if not (tuned.dtype.is_trainable and dtype.is_trainable):
        raise WeightsError(f"{key} is {tuned.dtype}, and the model's is {dtype}.")

    def read() -> Array:
        with np.errstate(over="ignore"):  # `require_numbers` reports it
            return tuned.read().astype(dtype.numpy)

    return TensorData(dtype, tuned.shape, read)


def require_numbers(key: str, tuned: TensorData, original: TensorData) -> None:
    """NaN and infinities are fine only where the model has them, as in a mask."""
    if not tuned.dtype.is_float or all(
        np.isfinite(piece).all() for piece in tuned.pieces(_PIECE_BYTES)
    ):
        return
    array, before = tuned.read(), original.read()
    if (np.isnan(array) & ~np.isnan(before)).any():
        raise WeightsError(
            f"{key} holds NaN, so the training has diverged. Use an earlier checkpoint, "
            "or train again with a lower learning rate."
        )
    if (np.isinf(array) & np.isfinite(before)).any():
        raise WeightsError(
            f"{key} holds values that are infinite in {tuned.dtype}. Use an earlier "
            "checkpoint, or train again with a lower learning rate."
        )


def is_statistic(key: str) -> bool:
    """Whether it is BatchNorm's count of steps, which no result depends on."""
    return key.rpartition(".")[2] == "num_batches_tracked"


def paths_among(weights: Any) -> list[Path]:
    return [Path(weights)] if isinstance(weights, str | os.PathLike) else []
