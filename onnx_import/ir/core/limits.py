"""Stated limits, well above real models. Beyond them a model is refused, quickly."""

# If, Loop and Scan inside one another, counted through function calls.
# Python compiles at most 20 nested loops.
MAX_SUBGRAPH_DEPTH = 16

# Local functions calling one another.
MAX_FUNCTION_DEPTH = 32

# Nodes of the whole model, with every function call replaced by its body.
MAX_EXPANDED_NODES = 1_000_000

# Elements of a constant computed while converting. Larger ones stay as code.
MAX_FOLDED_ELEMENTS = 4096

# Size of a sparse tensor once it is dense. A few bytes of file can claim any size.
MAX_SPARSE_BYTES = 1 << 30

# Dimensions of a stored tensor: what every supported numpy holds.
MAX_TENSOR_RANK = 32
