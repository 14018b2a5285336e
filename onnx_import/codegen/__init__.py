"""From the typed graph to PyTorch source. It knows nothing of protobuf."""
