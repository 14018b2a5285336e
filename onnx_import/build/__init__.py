"""Generating the models that a project lists in its pyproject.toml."""
