"""Functions of stored runs."""
