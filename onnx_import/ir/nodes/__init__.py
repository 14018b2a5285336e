"""Node types with their builders, a family to a file. Packages hold the rare ones."""
