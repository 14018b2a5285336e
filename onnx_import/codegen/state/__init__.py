"""What a module holds: its layers, parameters and buffers."""
