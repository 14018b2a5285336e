"""Operators that exporters write for runtimes other than onnxruntime."""
