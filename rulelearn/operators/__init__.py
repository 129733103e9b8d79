"""The four generalisation operators."""
