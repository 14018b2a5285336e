"""A small tree of Python code, with its printer. It knows nothing of ONNX."""
