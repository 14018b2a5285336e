"""Support for `from_pretrained`."""

# torch always passes `args`, and a default for it would break the line.
# mypy: disable-error-code="override"

from typing import Any

from torch.overrides import TorchFunctionMode


class SkipInit(TorchFunctionMode):
    """Leaves new weights untouched, for when a file is about to replace them."""

    def __torch_function__(self, f: Any, _: Any, args: Any, kwargs: Any = None) -> Any:
        is_init = getattr(f, "__module__", None) == "torch.nn.init"
        return kwargs["tensor"] if is_init else f(*args, **(kwargs or {}))
