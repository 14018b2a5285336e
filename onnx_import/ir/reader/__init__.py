"""From protobuf to typed nodes, through the builders in `nodes`."""
