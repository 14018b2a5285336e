"""Names for the files that users mistake for ONNX models, each with its remedy."""

from __future__ import annotations

import re
from pathlib import Path

from google.protobuf.message import DecodeError
from onnx import GraphProto, TensorProto

HEAD_BYTES = 1024

ANOTHER_COPY = "Download the file again, or ask its author for a sound copy."

_ORIGINAL = "Look for an ONNX release of the same model, or ask its author for one."
_FROM_ORT = """onnxruntime can write it back as from_ort.onnx:

python -c "import sys, onnxruntime as rt
options = rt.SessionOptions()
options.graph_optimization_level = rt.GraphOptimizationLevel.ORT_DISABLE_ALL
options.add_session_config_entry('session.load_model_format', 'ORT')
options.optimized_model_filepath = 'from_ort.onnx'
rt.InferenceSession(sys.argv[1], options, ['CPUExecutionProvider'])" {path}"""
_EXPORT = "Load it into its model and export that with torch.onnx.export."
_TF2ONNX = "Convert it to ONNX with tf2onnx."
_DOWNLOAD = "Download the raw file again; the link may need a login."
_UNPACK = "Unpack it and pass the model inside."
_START = rb"(?:\xef\xbb\xbf)?\s*"

# The first pattern that matches the start of the file wins.
_SIGNATURES = (
    (
        _START + rb"version https://(git-lfs|hawser)",
        "a Git LFS pointer",
        "Fetch the real file with `git lfs pull`.",
    ),
    (
        rb"(\.\./)*(/|\.git/)annex/objects/",
        "a git-annex pointer",
        "Fetch the real file with `git annex get`.",
    ),
    (
        _START + rb"(?i:<(!doctype\s+html|!--|(html|head|body|meta|script)[\s>]))",
        "an HTML page",
        _DOWNLOAD,
    ),
    (_START + rb"(<\?xml[^>]*>\s*)?<net\s", "an OpenVINO model", _ORIGINAL),
    (_START + rb"<\?xml", "an XML document, such as a server's error page", _DOWNLOAD),
    (
        rb"PK\x03\x04.*(data\.pkl|/code/|/byteorder|/archive_format|\.format_version)",
        "a PyTorch checkpoint",
        _EXPORT,
    ),
    (rb"PK\x03\x04.{26}(metadata|config)\.json", "a Keras zip archive", _TF2ONNX),
    (rb"PK(\x03\x04|\x05\x06)", "a zip archive", _UNPACK),
    (
        rb"\x80[\x02-\x05]",
        "a Python pickle, such as a PyTorch checkpoint or a scikit-learn model",
        "Export it with torch.onnx.export or skl2onnx.",
    ),
    (
        rb'.{4}\0{4}\{\s*"',
        "a safetensors file, which holds weights but no graph",
        _EXPORT,
    ),
    (rb"GGUF", "a GGUF model", _ORIGINAL),
    (rb"..\0\0TFL3", "a TensorFlow Lite model", _TF2ONNX),
    (rb"..\0\0ORTM", "a model in onnxruntime's ORT format", _FROM_ORT),
    (rb"..\0\0ET\d\d", "an ExecuTorch program", _ORIGINAL),
    (rb"ftrt|ptrt", "a TensorRT engine", _ORIGINAL),
    (rb"\x89HDF\r\n", "an HDF5 file, such as a Keras model", _TF2ONNX),
    (rb"\x93NUMPY", "a NumPy array", "Pass the model file."),
    (rb"\x1f\x8b", "compressed with gzip", _UNPACK),
    (rb"BZh\d1AY&SY", "compressed with bzip2", _UNPACK),
    (rb"\xfd7zXZ\0", "compressed with xz", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7-Zip or RAR archive", _UNPACK),
    (rb"[^\x08].{256}ustar", "a tar archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image", "Pass the model file."),
    (rb"%PDF-", "a PDF document", "Pass the model file."),
    (rb"\0{64}", "filled with zeros at its start", "Its download may be incomplete."),
)

# Formats with no signature of their own.
_SUFFIXES = {
    ".mlmodel": ("a Core ML model", _ORIGINAL),
    ".pdmodel": ("a PaddlePaddle model", "Convert it with paddle2onnx."),
    ".caffemodel": ("a Caffe model", "Convert it to ONNX first."),
    ".data": ("probably a model's external data", "Pass the .onnx file beside it."),
    ".onnx_data": ("a model's external data", "Pass the .onnx file beside it."),
}


def by_signature(head: bytes) -> tuple[str, str] | None:
    """What a file is and what to do about it, from its first bytes."""
    for pattern, kind, remedy in _SIGNATURES:
        if re.match(pattern, head, re.DOTALL):
            return kind, remedy
    return None


def by_suffix(path: Path) -> tuple[str, str] | None:
    return _SUFFIXES.get(path.suffix.lower())


def by_message(data: bytes) -> tuple[str, str] | None:
    """Recognise other protobuf messages, once `data` has failed as a model."""
    head = data[:HEAD_BYTES]
    if re.match(rb"\n.*\x12.(Placeholder|Const|NoOp)[\x1a\x22*]", head, re.DOTALL):
        return "a TensorFlow graph", _TF2ONNX
    if re.match(rb"\x08\x01\x12.{1,5}\n.{1,5}(\x12.{1,5}\n|\n.v)", head, re.DOTALL):
        return "a TensorFlow SavedModel", _TF2ONNX
    tensor, graph = TensorProto(), GraphProto()
    if _parses(tensor, data) and tensor.data_type:
        return "a single tensor (TensorProto), such as test data", "Pass the model."
    if _parses(graph, data) and graph.node and graph.output:
        return "a bare GraphProto", "Wrap it with onnx.helper.make_model."
    return None


def _parses(message: TensorProto | GraphProto, data: bytes) -> bool:
    try:
        message.ParseFromString(data)
    except DecodeError:
        return False
    return True
