"""What a model with states gets beyond forward(): caches, step() and generate()."""
