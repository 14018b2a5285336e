"""The rules of `--dequantize`: plain layers, and floats that gradients can pass."""
