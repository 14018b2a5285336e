"""The operators of onnxruntime that are not translated, each with the reason."""

from __future__ import annotations

ANY = "any"  # stands for every operator of a domain

_NO_EXPORTER = "No exporter is known to write it"
_MICROSOFT = {
    "AttnLSTM": f"{_NO_EXPORTER}: it is an LSTM in TensorFlow 1's attention wrapper.",
    "BifurcationDetector": f"{_NO_EXPORTER}: it is a step of one research decoder.",
    "EPContext": "It holds a program compiled for one accelerator, and no layers. "
    "Convert the file that was compiled, which is often published beside it.",
    "MatMulFpQ4": "Its weights are packed for a kernel that only runs with AVX-512. "
    "onnxruntime's quantizer now writes MatMulNBits.",
    "MaxpoolWithMask": f"{_NO_EXPORTER}: onnxruntime marks it as for internal use.",
    "SampleOp": "It is onnxruntime's example of how to add an operator.",
    "SparseToDenseMatMul": "Its input is a sparse tensor, which forward() cannot take.",
    "WordConvEmbedding": f"{_NO_EXPORTER}: it is one model's character embedding.",
}
DECLINED = {("com.microsoft", name): reason for name, reason in _MICROSOFT.items()}
DECLINED["com.ms.internal.nhwc", ANY] = (
    "onnxruntime writes these for itself, when it lays a model out for one kind of "
    "hardware, and does not specify them. Convert the file that it started from."
)


def declined_because(domain: str, op_type: str) -> str | None:
    return DECLINED.get((domain, op_type)) or DECLINED.get((domain, ANY))
