"""From one list of statements to functions, modules and classes."""
