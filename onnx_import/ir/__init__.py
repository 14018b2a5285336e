"""The typed graph. It knows ONNX and nothing of PyTorch; protobuf stays inside."""
