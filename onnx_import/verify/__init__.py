"""Compare generated files with the ONNX model that they came from."""
