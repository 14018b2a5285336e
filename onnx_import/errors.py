"""The errors that onnx_import raises on purpose."""

from typing import Self


class OnnxImportError(Exception):
    """Base of every refusal. The message names the cause and, if any, the remedy."""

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
