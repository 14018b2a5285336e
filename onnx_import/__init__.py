"""Convert ONNX models to readable, standalone PyTorch source."""
