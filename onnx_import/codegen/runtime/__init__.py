"""Torch code that is copied as text into the generated files that use it.

The generator never imports these modules. Top-level names are unique among them.
"""
