"""Find the stack of module calls in which each statement runs."""
