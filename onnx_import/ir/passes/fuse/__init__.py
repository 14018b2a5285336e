"""Rewrites that make one node of what an exporter spelt out."""
