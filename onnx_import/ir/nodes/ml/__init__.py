"""Imported only when a model needs one of these operators."""
