"""The errors that onnx_import raises: refusals, and reports of bugs."""

import contextlib
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self


class OnnxImportError(Exception):
    """Base of all our errors. The message names the cause and, if any, the remedy."""

    op_type = ""  # of the innermost node that is at fault, if one is

    def at(self, op_type: str, place: str) -> Self:
        """The same error, said of a node."""
        located = type(self)(f"{place}: {self}")
        located.op_type = self.op_type or op_type
        return located


class InvalidModelError(OnnxImportError):
    """The file is no ONNX model, or breaks the format's rules."""


class UnsupportedError(OnnxImportError):
    """The model is valid, but a part of it has no exact translation."""


class LimitError(OnnxImportError):
    """The model goes beyond a stated limit."""


class OutputError(OnnxImportError):
    """The output cannot be written, or writing it would lose the user's work."""


class OptionError(OnnxImportError):
    """An option or a setting has a wrong name or value."""


class OperatorError(OnnxImportError):
    """A call of `onnx_import.ops` has operands or attributes that do not fit."""


class WeightsError(OnnxImportError):
    """A checkpoint cannot be read, or does not fit the model."""


class InternalError(OnnxImportError):
    """A bug in onnx_import. The exception behind it is the `__cause__`."""


class PluginError(OnnxImportError):
    """A bug in a plugin. The exception behind it is the `__cause__`."""


@contextlib.contextmanager
def reporting_bugs(part: str, code: Callable[..., Any] | None = None) -> Iterator[None]:
    """Report what is raised by accident as a bug in `part`, or in `code`'s plugin."""
    try:
        yield
    except (OnnxImportError, OSError, MemoryError):
        raise
    except Exception as error:
        raise bug_in(part, error, code) from error


def bug_in(
    part: str, error: Exception, code: Callable[..., Any] | None = None
) -> OnnxImportError:
    frames = traceback.extract_tb(error.__traceback__)
    what = f"{type(error).__name__}: {error}"
    if code is not None and code.__module__.partition(".")[0] != __package__:
        file = sys.modules[code.__module__].__file__
        last = ([frame for frame in frames if frame.filename == file] or frames)[-1]
        return PluginError(
            f"{part} of the plugin {file} failed with {what} "
            f"({last.filename}, line {last.lineno})"
        )
    return InternalError(
        f"internal error in {part}: {what} "
        f"({frames[-1].filename}, line {frames[-1].lineno}). "
        "This is a bug in onnx-import. Please report it, with the model if you may "
        "and with the output of `onnx-import --debug` for the same command."
    )


def listed(names: Sequence[str], most: int = 4) -> str:
    """For a message: the first few names."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if names[most:] else shown


@contextlib.contextmanager
def blaming(place: object) -> Iterator[None]:
    """Open the message of a refusal with the place that it concerns."""
    try:
        yield
    except OnnxImportError as error:
        if str(place) not in str(error):
            error.args = (f"{place}: {error}",)
        raise
