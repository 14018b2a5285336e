"""The graph, and the types, sizes and constants that it is made of."""
