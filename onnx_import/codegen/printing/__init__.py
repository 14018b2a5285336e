"""From definitions to the text of model.py."""
