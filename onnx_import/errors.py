"""The errors that onnx_import raises on purpose."""


class OnnxImportError(Exception):
    """Base of every refusal. The message names the cause and, if any, the remedy."""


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
