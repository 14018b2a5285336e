"""Emitters for the nodes of ir/nodes/exporters."""
