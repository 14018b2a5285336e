"""One emitter per node type, in files that mirror ir/nodes."""
