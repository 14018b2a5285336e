"""The way back: tuned weights into the ONNX file, and into other keys."""
