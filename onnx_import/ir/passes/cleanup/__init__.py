"""Rewrites that remove or shorten."""
